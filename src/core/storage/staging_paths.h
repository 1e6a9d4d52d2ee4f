/* staging_paths.h - the two ends of a job's transfers, as text. Results live in the arena. */
#ifndef CORE_STORAGE_STAGING_PATHS_H
#define CORE_STORAGE_STAGING_PATHS_H

#include "core/storage/job_paths.h"
#include "model/filesystem.h"

/* Checks the transfers of a new job, and makes their paths on the cluster full. */
MUST_USE enum err_code staging_paths_admit(const struct core *core, const Owner *owner,
                                           bool is_array, JobRequest *request, struct arena *arena,
                                           struct err *err);

/* Those on the site's file systems: the ones that the job itself uses, or all. */
size_t staging_paths_list(const struct core *core, const Staging *staging, bool only_local,
                          struct arena *arena, struct whereabouts **list);

/* What the node that makes the transfers of one direction must reach. */
filesystem_set staging_paths_needs(const struct core *core, const Owner *owner,
                                   const Staging *staging, Errand__Kind kind);

/* Whether what is staged in differs from task to task. */
bool staging_paths_vary(const Staging *staging);

/* Adds a source and a destination for each transfer, as rclone names them. */
void staging_paths_add_arguments(struct buf *arguments, const struct job *job, Errand__Kind kind);

#endif
