/* scheduled_runs.h - the scans, purges, backups and verifications that the site file schedules.
 * Each run is an errand. However many have fallen due since the last, one is made. */
#ifndef CORE_STORAGE_SCHEDULED_RUNS_H
#define CORE_STORAGE_SCHEDULED_RUNS_H

#include "core/state.h"

/* They need the core's site and sink. */
void scheduled_runs_init(struct core *core);
void scheduled_runs_free(struct core *core);
size_t scheduled_runs_record_count(const struct core *core);
MUST_USE enum err_code scheduled_runs_load(struct core *core, struct bytes body, struct err *err);

/* Starts what is due. */
void scheduled_runs_work(struct core *core);
int64_t scheduled_runs_next_wake_ms(const struct core *core);

void scheduled_runs_errand_ended(struct core *core, const Job *record);

/* In the arena. */
ScheduledRunList *scheduled_runs_list(const struct core *core, const struct caller *caller,
                                      struct arena *arena);

/* Of the notices that a run of this kind sends. */
const char *scheduled_runs_topic(Errand__Kind kind);

#endif
