/* attempts.h - the agent's decisions: a table of attempts, with events in and effects out.
 *
 * It does no I/O and reads no clock. Messages are only borrowed, in both directions, and an effect
 * must not call back into the table.
 */
#ifndef AGENT_ATTEMPTS_H
#define AGENT_ATTEMPTS_H

#include <glib.h>
#include <stdbool.h>

#include "base/err.h"
#include "model/attempt.h"

struct attempts;

struct attempt_effects {
    /* Gives the launch to a new shepherd. If that fails, nothing of the job has run. */
    enum err_code (*start)(void *context, const AttemptId *id, const ToAgent *launch,
                           struct err *err);
    void (*tell_shepherd)(void *context, const AttemptId *id, const ToAgent *message);
    void (*erase)(void *context, const AttemptId *id);
    void (*greet)(void *context, AttemptId **ids, size_t count);
    void (*report)(void *context, const Ended *ended);
};

/* `effects` must outlive the table. */
struct attempts *attempts_new(const struct attempt_effects *effects, void *context);
void attempts_free(struct attempts *attempts);

/* An earlier agent left it in the spool. */
void attempts_found(struct attempts *attempts, const AttemptId *id);

void attempts_connected(struct attempts *attempts);
void attempts_disconnected(struct attempts *attempts);
void attempts_told(struct attempts *attempts, const ToAgent *message, int64_t now_ms);
void attempts_ended(struct attempts *attempts, const Ended *ended);

bool attempts_are_connected(const struct attempts *attempts);

/* Whether it is known to have run and ended here. One that was forgotten long ago is not. */
bool attempts_is_over(const struct attempts *attempts, const AttemptId *id);

#endif
