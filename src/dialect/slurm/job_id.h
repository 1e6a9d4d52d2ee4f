/* job_id.h - jobs, array tasks and steps, as Slurm's commands name them. */
#ifndef DIALECT_SLURM_JOB_ID_H
#define DIALECT_SLURM_JOB_ID_H

#include <stdbool.h>

#include "base/arena.h"
#include "base/buf.h"
#include "base/err.h"
#include "model/call.pb-c.h"

#define SLURM_BATCH_STEP "batch"

struct slurm_job_id {
    JobRef *ref;
    const char *step; /* "0", "batch" and so on; NULL for the job itself */
    const char *text; /* as it was typed */
};

/* A zeroed list is empty. What it holds lives in the arena that it was parsed into. */
struct slurm_job_ids {
    struct slurm_job_id *items;
    size_t count;
};

/* One of "12", "12_3", "12_[4-5,9]", "12_*", "12+1", "12.0" and "12_3.batch". A throttle, as in the
 * "12_[4-5%2]" of a listing, is passed over. */
MUST_USE enum err_code slurm_parse_job_id(const char *text, struct arena *arena,
                                          struct slurm_job_id *id, struct err *err);

/* Respells what any qsub prints, such as "12.hill", "12[3].hill" and "12.1-9:1", as one of those.
 * Other text stays as it is. */
const char *slurm_respell_job_id(const char *text, struct arena *arena);

/* Appends each of a list that commas or blanks separate. */
MUST_USE enum err_code slurm_parse_job_ids(const char *text, struct arena *arena,
                                           struct slurm_job_ids *ids, struct err *err);

/* Ids in an order in which those of one job are quickly found. It lives in the arena. */
struct slurm_id_index {
    struct slurm_indexed_id *items;
    size_t count;
};

struct slurm_id_index slurm_index_job_ids(const struct slurm_job_ids *ids, struct arena *arena);

/* Whether any of the ids names this step of the job; or, if `step` is NULL, the job itself. An id
 * without a step names the job and all its steps. */
bool slurm_job_ids_name(struct slurm_id_index index, const Job *job, const char *step);

/* Puts in place of each heterogeneous job a view of each of its components that the ids and the
 * filter's partitions leave. */
void slurm_split_components(JobList *list, const struct slurm_job_ids *ids, const JobFilter *filter,
                            struct arena *arena);

/* Whether the record stands for more than one task of an array. */
bool slurm_is_folded(const Job *job);

/* "12", "12_3" or "12_[1-3,8%2]". */
void slurm_format_job_id(struct buf *out, const Job *job);

/* "3" or "1-3,8%2", for a record in an array. A list longer than $SLURM_BITSTR_LEN (64 unless
 * set; 0 for no limit) ends in "...". */
void slurm_format_tasks(struct buf *out, const Job *job);

/* "12", "12-14" and "1", of the component 12+1. False, with nothing written, for any other job. */
bool slurm_format_leader(struct buf *out, const Job *job);
bool slurm_format_component_ids(struct buf *out, const Job *job);
bool slurm_format_component(struct buf *out, const Job *job);

/* "12", "12_3", "12_[4-5]" or "12.0". */
void slurm_format_job_ref(struct buf *out, const JobRef *ref);

#endif
