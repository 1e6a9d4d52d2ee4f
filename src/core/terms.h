/* terms.h - the terms on which the scheduler takes each job: its claimant, tier and limits. */
#ifndef CORE_TERMS_H
#define CORE_TERMS_H

#include "core/state.h"

/* For a record that has an owner and a request, waiting, running or ended. They are the core's,
 * and are asked for afresh each time that the job is queued or booked. */
struct terms *terms_of_job(struct core *core, const Job *record);

/* Gives each of queue_contenders its standing. Called when queue_wants_standings says so. */
void terms_refresh_standings(struct core *core);

/* Once no job is left. */
void terms_free(struct core *core);

#endif
