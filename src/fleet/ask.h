/* ask.h - calls to the controller. Replies live in the arena. */
#ifndef FLEET_ASK_H
#define FLEET_ASK_H

#include "net/client.h"

/* `body` is a message of the kind that `body_case` names. `reply` may be NULL. */
MUST_USE enum err_code ask(Call__BodyCase body_case, void *body, struct arena *arena, Reply **reply,
                           struct err *err);

#endif
