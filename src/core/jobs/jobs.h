/* jobs.h - the table of jobs, and what is derived from it: bookings, counts and indexes.
 *
 * To change a job's state, placement, request or tasks, call job_unindex, change it, and call
 * job_index. To change anything else, change it and call job_touch. Either way the job is then put
 * where it belongs, and will be stored.
 */
#ifndef CORE_JOBS_JOBS_H
#define CORE_JOBS_JOBS_H

#include "core/state.h"

struct job *job_find(const struct core *core, uint64_t id);

/* For a GTree of jobs. */
int jobs_compare_ids(const void *a, const void *b);

/* The id that orders it among other jobs: its array's, if it has one. */
uint64_t job_serial(const struct job *job);

/* How many jobs it stands for: more than one only for tasks of an array that are still together. */
uint64_t job_task_count(const struct job *job);

const char *job_name(const struct job *job);

/* In the arena. `record` may be a job's own, or any whole one. */
Batch *job_batch(const struct job *job, struct arena *arena);
const Batch *record_batch(const struct core *core, const Job *record, struct arena *arena);

/* The whole record, as it is stored; and the same less its batch and payload hashes, which is much
 * cheaper. Both it and its request are copies in the arena, which point into the job. */
Job *job_record(struct job *job, struct arena *arena);
Job *job_brief_record(struct job *job, struct arena *arena);

/* Fills in record.array->tasks, which is otherwise left until it is needed. */
void job_spell_tasks(struct job *job);

/* Adds a copy of the record, unindexed. `tasks`, for a part of an array, is taken over. */
struct job *job_add(struct core *core, const Job *record, struct indexset *tasks);

/* The same of a record whose owner and request are still packed. NULL if they are malformed, or the
 * store lacks its payload. */
struct job *job_add_packed(struct core *core, const Job *rest, struct bytes owner,
                           struct bytes request, struct indexset *tasks);

/* Removes an indexed job from memory, and leaves the store alone. */
void job_remove(struct core *core, struct job *job);

/* Removes them all, as the core ends. */
void jobs_free(struct core *core);

void job_unindex(struct core *core, struct job *job);
void job_index(struct core *core, struct job *job);
void job_touch(struct core *core, struct job *job);

/* The first takes the jobs off the scheduler and the account tree, and the second puts them back.
 */
void jobs_set_aside(struct core *core, const struct job_table *jobs);
void jobs_take_up(struct core *core, const struct job_table *jobs);

/* Has it stored, and leaves it where it is. */
void job_mark_changed(struct core *core, struct job *job);

/* job_index for a job that the store already has. */
void job_index_as_stored(struct core *core, struct job *job);

/* The same, less its review, which a waiting job can have only once all the others are there. */
void job_index_unreviewed(struct core *core, struct job *job);

/* The parts of a Job that are stored and loaded without being unpacked. */
enum {
    JOB_OWNER_FIELD = 6,
    JOB_REQUEST_FIELD = 7,
};

/* Writes the job to the changes now, if the store is behind. */
void job_store(struct core *core, struct job *job);
void jobs_store(struct core *core);

/* Gives those of the job's tasks that are in `wanted` a record of their own, which it returns: the
 * job itself if that is all of them, and NULL if none. */
struct job *job_split(struct core *core, struct job *job, const struct indexset *wanted);

/* The same for its first task alone. A job that is no part of an array is returned as it is. */
struct job *job_split_first_task(struct core *core, struct job *job);

/* Only for an unindexed job. The first takes a changed copy of record.request, and the second a
 * whole request, with its name, comment and batch. */
void job_set_request(struct core *core, struct job *job, const JobRequest *request);
void job_replace_request(struct core *core, struct job *job, const JobRequest *whole);
void job_set_begin(struct core *core, struct job *job, int64_t begin_ms);

void job_explain(struct job *job, const char *sentence);

/* NULL unless it is active. */
const struct holding *job_holding(const struct job *job);

/* What it holds of one share at present. */
struct amount job_held(const struct job *job, const Share *share);

/* The node of one of a placed job's shares; NULL if the site has lost it. */
struct node *job_node(const struct core *core, const struct job *job, uint32_t position);

/* For a job among the node's `jobs`. */
uint32_t job_position_on(const struct job *job, const struct node *node);

#endif
