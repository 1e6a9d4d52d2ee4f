/* shepherds.h - the agent's connections to its shepherds, one for each attempt in the spool.
 *
 * A shepherd whose attempt is forgotten waits a moment for the same owner's next, which saves a
 * fork and making the files. None ever serves two users.
 */
#ifndef AGENT_SHEPHERDS_H
#define AGENT_SHEPHERDS_H

#include <stdbool.h>

#include "base/arena.h"
#include "base/err.h"
#include "model/dial.pb-c.h"
#include "net/daemon.h"

struct shepherds;

/* Called from the loop, once for each attempt. It must not call back into this module. */
typedef void shepherds_ended_fn(void *context, const Ended *ended);

/* Likewise, for each StepReport. */
typedef void shepherds_step_ended_fn(void *context, const FromAgent *report);

struct shepherds *shepherds_new(const struct daemon *daemon, shepherds_ended_fn *ended,
                                shepherds_step_ended_fn *step_ended, void *context);

/* Their jobs go on. */
void shepherds_free(struct shepherds *shepherds);

/* Starts the spawner ahead of the first launch. */
MUST_USE enum err_code shepherds_prepare(struct shepherds *shepherds, struct err *err);

/* For a launch that is whole. */
MUST_USE enum err_code shepherds_start(struct shepherds *shepherds, const AttemptId *id,
                                       const ToAgent *launch, struct err *err);

/* Looks for the shepherd that an earlier agent started, or else for the record that it left. */
void shepherds_adopt(struct shepherds *shepherds, const AttemptId *id);

/* For an attempt that has not ended. */
void shepherds_tell(struct shepherds *shepherds, const AttemptId *id, const ToAgent *message);

/* Sends the message with a copy of `connection`. False if that cannot be done now. */
bool shepherds_hand_over(struct shepherds *shepherds, const AttemptId *id, const ToAgent *message,
                         int connection);

/* Adds the attempts that have not ended, unless they are known to be another user's. */
void shepherds_list(const struct shepherds *shepherds, uint32_t uid, struct arena *arena,
                    NodeReply *reply);

/* Forgets an ended attempt. Its files and its shepherd soon go, or else pass to another. */
void shepherds_erase(struct shepherds *shepherds, const AttemptId *id);

#endif
