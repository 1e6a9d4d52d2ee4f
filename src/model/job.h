/* job.h - facts that follow from a job's record.
 *
 * A record that came from the controller always has an owner, and a request with resources and
 * at least one chunk.
 */
#ifndef MODEL_JOB_H
#define MODEL_JOB_H

#include <stdbool.h>
#include <stdint.h>

#include "base/buf.h"
#include "model/job.pb-c.h"

#define TIME_UNLIMITED INT64_C(-1)

#define JOB_HELD_BY_RESTORE \
    "the store was restored from a backup, and this job may have run since that was taken"

bool job_state_is_final(JobState state);

/* Whether a job in this state has, or may have, processes. */
bool job_state_is_active(JobState state);

/* Whether the script runs on the node with this position among the job's shares. */
bool job_has_script_at(const Job *job, uint32_t position);

/* Whether it has, or had, a share of the node. */
bool job_is_on_node(const Job *job, const char *node);

/* Whether it, or a component, is in the partition; or, until it is placed, could be. */
bool job_is_in_partition(const Job *job, const char *name);

/* Running time so far, or in all, without time spent suspended. */
int64_t job_run_ms(const Job *job, int64_t now_ms);

/* Of one that has started: from when it was last free to. */
int64_t job_waited_ms(const Job *job);

/* When it ended, or will reach its time limit; 0 if neither is known. */
int64_t job_expected_end_ms(const Job *job, int64_t now_ms);

/* What a shell would say of an ended job: its script's status, 128 + a signal, or 1 for any other
 * end but success. */
uint32_t job_exit_status(const Job *job);

/* Keeps the worse of two ends: a signal is worse than any status, and a higher number is worse. */
void outcome_keep_worse(Outcome *outcome, uint32_t exit_status, uint32_t signal);

/* Whether an output file that is opened in this mode loses what it held. */
bool job_empties_output(const Job *job, OpenMode mode);

/* What it holds or held; or, if it was never placed, the least that it asks for. */
struct job_size {
    uint64_t nodes;
    uint64_t tasks;
    uint64_t cpus;
    uint64_t memory_mib; /* 0 if that depends on which nodes it gets */
    uint64_t gpus;
};

struct job_size job_size(const Job *job);
struct job_size job_requested_size(const Resources *resources);
struct job_size job_chunk_size(const Chunk *chunk); /* of one copy */

/* The nodes as a host list; nothing if `placement` is NULL. */
void placement_format_nodes(struct buf *out, const Placement *placement);

bool owner_is_in_group(const Owner *owner, uint32_t gid);

/* How many tasks share the CPUs of an overcommitted job; 0 for any other, or if it counted none. */
uint64_t job_crowd(const Job *job);

/* A time limit, as a number that can be compared. */
static inline int64_t time_rank(int64_t limit_s)
{
    return limit_s == TIME_UNLIMITED ? INT64_MAX : limit_s;
}

#endif
