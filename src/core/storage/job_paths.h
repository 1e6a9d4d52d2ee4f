/* job_paths.h - which of the site's file systems a job's paths are on. It is all done on text:
 * links were resolved by the job's command. Results live in the arena. */
#ifndef CORE_STORAGE_JOB_PATHS_H
#define CORE_STORAGE_JOB_PATHS_H

#include "core/state.h"
#include "model/footprint.h"

struct whereabouts {
    size_t filesystem; /* SITE_NOT_FOUND if it is on none */
    char *path;        /* under the declared path, if it is on one */
    bool is_prefix;
};

/* Of a full path: the innermost file system that holds it. */
struct whereabouts job_paths_locate(const struct core *core, const char *path, struct arena *arena);

/* One of a job's own paths, as it was written and as it leads; often the two are the same. */
struct own_path {
    struct whereabouts written;
    struct whereabouts real;
};

struct own_path job_paths_locate_own(const struct core *core, const Batch *batch, OwnPath__Use use,
                                     struct arena *arena);

/* Sets what a new job keeps of the footprint that its command sent, which may be NULL. */
MUST_USE enum err_code job_paths_keep(const struct core *core, const Footprint *sent,
                                      const Owner *owner, Batch *batch, struct arena *arena,
                                      struct err *err);

/* For an update of the job. `batch` is the caller's own deep copy, with the edits made. */
void job_paths_follow_edits(const struct core *core, const ActOnJobs *act, const Job *record,
                            Batch *batch, struct arena *arena);

#endif
