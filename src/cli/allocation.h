/* allocation.h - an interactive job, in any dialect: asking, waiting, and giving it back. */
#ifndef CLI_ALLOCATION_H
#define CLI_ALLOCATION_H

#include "base/buf.h"
#include "base/variables.h"
#include "model/call.pb-c.h"
#include "net/attendance.h"

#define ALLOCATION_WAITS_FOR_EVER INT64_C(-1)

/* Set the first group of members; the rest are zero. */
struct allocation {
    struct arena *arena;
    int64_t patience_s; /* for the job to start */
    bool is_quiet;
    bool announces_pending;                                 /* as salloc does */
    void (*on_queued)(const struct allocation *allocation); /* may be NULL */

    uint64_t job_id;
    const Job *job; /* as it was when it started */
    struct attendance *attendance;
    int64_t waited_ms;
    int exit_status; /* after a failure */
};

/* Returns true once the job runs. Otherwise it has said why, after `context`, and left no job. */
bool allocation_obtain(struct allocation *allocation, Submit *submit, const char *context);

/* Tells the controller that a job or step is over, and reports a failure to. */
void allocation_finish(Finish *finish);

/* Hangs up, which cancels a job that is neither finished nor untied. */
void allocation_leave(struct allocation *allocation);

/* Appends why a job is ending, as "was cancelled by uid 7". False if it is not, or not against its
 * will. */
bool allocation_explain_end(struct buf *out, const Job *job);

/* Fills an empty set with this process's environment, and the job's variables in place of any other
 * job's. */
void allocation_fill_variables(const Job *job, const char *cluster, struct variables *variables);

/* The status for a failure of the command's own: $SLURM_EXIT_ERROR, or else `usual`. */
int allocation_error_status(int usual);

/* The same for running out of patience, by $SLURM_EXIT_IMMEDIATE. */
int allocation_busy_status(void);

#endif
