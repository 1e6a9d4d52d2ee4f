/* holdings.h - telling the scheduler what an active job holds, and what an ended one teaches. */
#ifndef CORE_HOLDINGS_H
#define CORE_HOLDINGS_H

#include "core/state.h"

void holdings_take(struct core *core, struct job *job);
void holdings_give_back(struct core *core, struct job *job);

/* For a record that has ended. It counts only if the job ran for as long as it had to, or could. */
void holdings_learn(struct core *core, const Job *record);

#endif
