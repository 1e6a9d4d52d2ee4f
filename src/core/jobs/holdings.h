/* holdings.h - telling the scheduler what an active job holds, and what an ended one teaches. */
#ifndef CORE_JOBS_HOLDINGS_H
#define CORE_JOBS_HOLDINGS_H

#include "core/state.h"

void holdings_take(struct core *core, struct job *job);
void holdings_give_back(struct core *core, struct job *job);

/* Gives back the share at this position alone, if the job is stopping and has others. False, with
 * nothing done, if the job must be indexed afresh instead. */
bool holdings_give_back_share(struct core *core, struct job *job, uint32_t position);

/* It does nothing unless the job ran and has ended, and not by preemption or a node's fault. */
void holdings_learn(struct core *core, const Job *record);

#endif
