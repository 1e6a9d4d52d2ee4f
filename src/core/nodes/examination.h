/* examination.h - having the agents look their machines over for `drover doctor`, and keeping their
 * latest answers for as long as they are connected. */
#ifndef CORE_NODES_EXAMINATION_H
#define CORE_NODES_EXAMINATION_H

#include "core/state.h"

/* The result lives in the arena, and points into the core until the next event. Only for an
 * administrator is any agent asked. */
Examination *examination_answer(struct core *core, const struct caller *caller,
                                const Examine *query, struct arena *arena);

void examination_heard(const struct core *core, struct agent *agent, const Vitals *vitals);

#endif
