/* past.h - what has become of a job: its timeline, the cause of its end, and what it used. */
#ifndef WHY_PAST_H
#define WHY_PAST_H

#include <jansson.h>

#include "model/call.pb-c.h"
#include "why/phrases.h"

/* How an attempt ended, as the rest of a sentence that starts with "it". In the voice's arena. */
const char *past_cause(const struct voice *voice, const Job *attempt);

/* The events of the job's attempts among `history`. The caller owns the result. */
json_t *past_timeline(const struct voice *voice, const JobList *history, const Job *job);

/* For an ended job; NULL if nothing was measured. Likewise. */
json_t *past_efficiency(const struct voice *voice, const JobList *history, const Job *job);

/* For whom it had to give way. */
const char *past_preemption(const struct voice *voice, const Preemption *preemption);

#endif
