/* past_jobs.h - handing the controller a batch of jobs that ran elsewhere, for its history. */
#ifndef NET_PAST_JOBS_H
#define NET_PAST_JOBS_H

#include "net/client.h"

/* Sends it until it has its turn, which is kept in `batch` for the next. `*done` lives in the
 * arena. */
MUST_USE enum err_code past_jobs_send(ImportHistory *batch, struct arena *arena,
                                      const HistoryImported **done, struct err *err);

#endif
