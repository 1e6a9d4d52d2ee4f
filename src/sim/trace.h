/* trace.h - the jobs of a log, whatever its format. A trace owns all that its jobs point to. */
#ifndef SIM_TRACE_H
#define SIM_TRACE_H

#include <glib.h>
#include <stdint.h>

#include "base/err.h"
#include "joblog/skips.h"
#include "sim/progress.h"

enum {
    TRACE_MOST_JOBS = 20000000
};

/* Who submitted a job, and to where. A name that the log lacks is empty. Jobs share them. */
struct origin {
    const char *user;
    const char *group;
    const char *account;
    const char *partition;
    const char *qos;
    const char *condo; /* of which the user was a member; NULL if the format does not say */
};

/* What the core is to call a user or a group. */
static inline const char *trace_name(const char *logged)
{
    return *logged ? logged : "unknown";
}

struct trace_job {
    const char *id;
    const struct origin *origin;
    int64_t submit_s;
    int64_t run_s;   /* at least 1 */
    int64_t limit_s; /* TIME_UNLIMITED for none; 0 for the partition's default */
    uint32_t cpus;
    uint64_t memory_mib; /* in all; 0 for the default */
    uint32_t gpus;
    uint32_t position; /* in the log, among those kept */
};

struct trace {
    struct trace_job *jobs; /* by submit_s, and then by position */
    size_t count;
    int64_t epoch_s;   /* the instant from which its seconds count */
    int64_t max_procs; /* 0 if it does not say */
    char *site_path;   /* of the cluster whose history it is; else NULL */
    struct skips skips;
    struct progress reading;
    GStringChunk *names;
    GHashTable *origins;
};

/* Recognises the format by content. The caller owns the result. trace_free accepts NULL. */
MUST_USE enum err_code trace_load(const char *path, struct trace **trace, struct err *err);
void trace_free(struct trace *trace);

/* For the readers of the formats. It copies what the job points to, brings its run time within
 * a second and its limit, and skips one whose times are out of range. */
MUST_USE enum err_code trace_add(struct trace *trace, struct trace_job job, struct err *err);

#endif
