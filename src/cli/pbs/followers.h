/* followers.h - depend=before: jobs that were submitted with depend=on:COUNT are held until that
 * many others have named them, and each of those becomes one of their dependencies. */
#ifndef CLI_PBS_FOLLOWERS_H
#define CLI_PBS_FOLLOWERS_H

#include "cli/q_command.h"
#include "dialect/pbs/depend.h"

/* Before a submission: checks the jobs that are to wait for the new one. */
MUST_USE enum err_code pbs_check_followers(struct q_command *command,
                                           const struct pbs_depend *depend, struct err *err);

/* After it: makes them wait. */
MUST_USE enum err_code pbs_add_followers(struct q_command *command, const struct pbs_depend *depend,
                                         uint64_t job_id, struct err *err);

#endif
