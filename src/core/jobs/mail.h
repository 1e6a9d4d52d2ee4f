/* mail.h - which turns of a job's life are to be told by mail. Each call is for an indexed job. */
#ifndef CORE_JOBS_MAIL_H
#define CORE_JOBS_MAIL_H

#include "core/state.h"

void mail_started(struct core *core, struct job *job);
void mail_ended(struct core *core, struct job *job);

/* `past` is the attempt that has been replaced. */
void mail_requeued(struct core *core, struct job *job, const Job *past);

/* When a failed dependency, or a part of the time limit, is next to be told; 0 for never. */
int64_t mail_due_ms(const struct core *core, struct job *job);

/* Tells one such thing, if it is due. */
bool mail_send_due(struct core *core, struct job *job);

#endif
