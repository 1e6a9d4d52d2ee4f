/* namesakes.h - a user's unfinished jobs in order of name, for dependencies that go by names.
 *
 * Among namesakes the active ones come first, and then the rest by age. So a job has its turn
 * exactly when the one before it is no namesake. A user's jobs are put in this order only once
 * something has been asked of it.
 */
#ifndef CORE_JOBS_NAMESAKES_H
#define CORE_JOBS_NAMESAKES_H

#include "core/state.h"

/* A job's name, state and tasks must not change between the two. Both have the job behind
 * reconsidered, whose turn may have come or gone. */
void namesakes_add(struct core *core, struct job *job);
void namesakes_remove(struct core *core, struct job *job);

/* The namesake just before the job; NULL if there is none. For a record that is not one of the
 * core's, `job` is NULL, and it is the last of them all. */
const struct job *namesakes_ahead(const struct core *core, const Job *record,
                                  const struct job *job);

/* The first of the user's jobs whose name is this or a later one, as a key; NULL if none is. */
GTreeNode *namesakes_from(const struct core *core, uint32_t uid, const char *name);

#endif
