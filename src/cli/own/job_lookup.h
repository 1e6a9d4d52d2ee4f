/* job_lookup.h - the jobs that a command names, wherever they now are. */
#ifndef CLI_OWN_JOB_LOOKUP_H
#define CLI_OWN_JOB_LOOKUP_H

#include "base/subcommand.h"
#include "cli/selection.h"

/* Steps are refused. */
MUST_USE enum err_code job_lookup_read_ids(struct selection *selection, struct operands operands,
                                           struct err *err);

/* From the queue, or else history. Several tasks of an array are an error. */
MUST_USE enum err_code job_lookup_one(JobRef *ref, struct arena *arena, const Job **job,
                                      struct err *err);

/* From history and, for those that have not ended, the queue, which knows why they wait. In order
 * of id and task. A job that is named and unknown is an error. */
MUST_USE enum err_code job_lookup_all(JobFilter *filter, int64_t since_ms, struct arena *arena,
                                      JobList *jobs, struct err *err);

#endif
