/* call_traits.h - what both ends must know of each kind of call. An unknown one changes nothing. */
#ifndef MODEL_CALL_TRAITS_H
#define MODEL_CALL_TRAITS_H

#include <stdbool.h>

#include "model/call.pb-c.h"

/* The body of its reply, unless that is a Failure. */
Reply__BodyCase call_reply_kind(const Call *call);

/* So it needs a key, and a command that gets no reply cannot know the outcome. */
bool call_changes_state(const Call *call);

/* That, and the change is one to the store, which a reload's is not. */
bool call_is_durable(const Call *call);

#endif
