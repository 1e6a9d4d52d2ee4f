/* attempt.h - the identity of an attempt on one of its nodes. */
#ifndef MODEL_ATTEMPT_H
#define MODEL_ATTEMPT_H

#include <stdbool.h>

#include "model/agent.pb-c.h"

/* Both are for a launch that has a job. */
AttemptId attempt_id_of_launch(const Launch *launch);
bool attempt_launch_is_whole(const Launch *launch);

/* For GLib's hash tables, when their keys are AttemptIds. */
unsigned attempt_id_hash(const void *id);
int attempt_id_equal(const void *a, const void *b);

#endif
