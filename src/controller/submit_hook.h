/* submit_hook.h - gets the site's verdicts on what a call proposes; see core/jobs/screening.h. */
#ifndef CONTROLLER_SUBMIT_HOOK_H
#define CONTROLLER_SUBMIT_HOOK_H

#include "controller/server.h"

enum {
    SUBMIT_HOOKS_AT_ONCE = 4
};

/* Runs the hook on each of the connection's screenings that awaits it. Unless this fails, the
 * conversation is resumed when they are all judged. */
MUST_USE enum err_code submit_hook_begin(struct connection *connection, struct err *err);

#endif
