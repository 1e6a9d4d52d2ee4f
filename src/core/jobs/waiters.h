/* waiters.h - callers who wait for jobs to end. They are not stored: a caller asks again. */
#ifndef CORE_JOBS_WAITERS_H
#define CORE_JOBS_WAITERS_H

#include "core/state.h"

/* The reply goes to the sink, at the earliest when the watches are next settled. */
MUST_USE enum err_code waiters_add(struct core *core, peer_id peer, const WaitForJobs *wait,
                                   struct err *err);
void waiters_remove(struct core *core, peer_id peer);
void waiters_remove_all(struct core *core);

#endif
