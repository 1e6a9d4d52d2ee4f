/* review.h - putting a job where its record says that it belongs: in the queue, behind its
 * array's throttle, or on a timer, with the reason. A review never changes a job's state.
 */
#ifndef CORE_JOBS_REVIEW_H
#define CORE_JOBS_REVIEW_H

#include "core/state.h"

void review(struct core *core, struct job *job);

/* For reviewing many jobs with nothing else between: of those with one owner and request, only the
 * first is checked against the site and its limits. The caller owns the round. */
GHashTable *review_new_round(void);
void review_in_round(struct core *core, struct job *job, GHashTable *round);

/* Takes it out of the queue. */
void review_withdraw(struct core *core, struct job *job);

/* Stops its timer and its watches. */
void review_forget(struct core *core, struct job *job);

/* The job whose timer is next, or NULL; it leaves out those that only wait to be forgotten. */
struct job *review_first_timer(const struct core *core);

/* The next of those, and when it is due; NULL, and 0, if there is none. */
struct job *review_first_ended(const struct core *core, int64_t *due_ms);

/* For a job whose timer is due. This may end it, or remove it from memory. */
void review_wake(struct core *core, struct job *job);

/* Rounds up the time of a chore that need not be prompt, so that many are done in one commit. */
int64_t review_chore_time_ms(int64_t due_ms);

/* Whether it is the reason of a job that the site, or its account, would refuse now. */
bool review_is_unfit(Reason reason);

uint32_t review_priority(const JobRequest *request);

/* The order of jobs in core.timers. */
int review_compare_timers(const void *left, const void *right);

/* The last moment at which it can start; 0 if it has no deadline. */
int64_t review_latest_start_ms(const JobRequest *request);

/* Until when a job that was suspended for one that still waits stays so; 0 if it may go on. A claim
 * can lapse by the very suspension, and come back with the resumption. */
int64_t review_rest_ms(const struct core *core, const Job *record);

#endif
