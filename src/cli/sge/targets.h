/* targets.h - the unfinished jobs that a command names by number, name, pattern or owner. All
 * results live in the arena. */
#ifndef CLI_SGE_TARGETS_H
#define CLI_SGE_TARGETS_H

#include "cli/sge/common.h"
#include "model/call.pb-c.h"

struct sge_choice {
    struct sge_list jobs;  /* NUMBER, NUMBER.TASKS, or a pattern; if empty, all of the users' */
    struct sge_list users; /* patterns, for jobs that are not numbered; if empty, the caller */
    const char *tasks;     /* of each array that is named without any; may be NULL */
    bool in_full;          /* with each job's Batch */
    bool with_ended;       /* this and the next are only for sge_list_jobs */
    bool only_active;
};

/* A job or an array, or some of its tasks. */
struct sge_target {
    JobRef *ref;
    Job **records; /* at least one; they may have more tasks than `ref` names */
    size_t count;
    const Failure *failure; /* of the last action */
};

struct sge_targets {
    struct sge_target *items;
    size_t count;
    struct sge_list missing; /* as they were typed */
};

/* All of the users' jobs, in order of number and task. */
MUST_USE enum err_code sge_list_jobs(const struct sge_choice *choice, struct arena *arena,
                                     JobList **jobs, struct err *err);

MUST_USE enum err_code sge_find_targets(const struct sge_choice *choice, struct arena *arena,
                                        struct sge_targets *targets, struct err *err);

/* Finds the jobs that the operands name, and says which there are not. False if it has reported a
 * failure that leaves nothing to do. */
bool sge_gather(struct sge_choice *choice, const struct sge_common *common,
                struct sge_targets *targets);

/* Applies the action to them all, and says why any was refused. `act` has no filter. */
MUST_USE enum err_code sge_act(ActOnJobs *act, struct sge_target *targets, size_t count,
                               struct arena *arena, struct err *err);

/* EXIT_FAILURE if any was missing or refused. */
int sge_targets_status(const struct sge_targets *targets);

/* The tasks of a record that the target names, as "3", "3,5" or "1-9:2"; empty if there are none.
 */
char *sge_named_tasks(const struct sge_target *target, const Job *record, struct arena *arena);

/* A list of tasks in that spelling. */
void sge_format_tasks(struct buf *out, const char *tasks);

/* Sets the const char * at `field` from a range of tasks. */
option_fn sge_option_tasks;

/* The caller's. */
const char *sge_own_name(void);

#endif
