/* arrays.h - the records of a job array, taken together.
 *
 * A task that succeeded is forgotten like any job. The array's own record, and the tasks that
 * failed, stay until the whole array has ended, so the fate of every task can be told from memory.
 */
#ifndef CORE_JOBS_ARRAYS_H
#define CORE_JOBS_ARRAYS_H

#include "core/state.h"

struct array *array_find(const struct core *core, uint64_t id);

/* The first member makes the array, and the last to leave frees it. `tasks` is taken over. */
void array_join(struct core *core, struct job *job, const ArrayPart *part, struct indexset *tasks);
void array_leave(struct core *core, struct job *job);

void array_count(struct job *job);
void array_uncount(struct job *job);

/* The record that holds a task, or NULL. */
struct job *array_find_task(const struct array *array, uint32_t task);

/* For a task with no record: whether it was submitted, and so has succeeded. */
bool array_had_task(const struct array *array, uint32_t task);

/* Whether an ended record must stay as long as its array. */
bool array_keeps(const Job *record);

#endif
