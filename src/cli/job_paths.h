/* job_paths.h - finding the paths that a job of any dialect will use. The command does it, as the
 * user, since the controller touches no user's files. calls.h does it for every command.
 *
 * Results live in the arena.
 */
#ifndef CLI_JOB_PATHS_H
#define CLI_JOB_PATHS_H

#include "base/arena.h"
#include "model/call.pb-c.h"

Footprint *job_paths_of_submission(const Submit *submit, struct arena *arena);

/* Sets own_paths. `jobs` are those that it is for, in order of id; they are changed by the edits.
 */
void job_paths_of_update(ActOnJobs *act, const JobList *jobs, struct arena *arena);

#endif
