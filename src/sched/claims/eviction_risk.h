/* eviction_risk.h - keeping an owner's job off condos where it is likely to be evicted before its
 * end. Private to src/sched.
 *
 * Such a run is mostly lost, and meanwhile the job misses its turn on its owner's nodes, where it
 * is safe. A job that could not run there has nothing better to wait for, and is never kept off;
 * nor is one that would otherwise evict a guest there.
 */
#ifndef SCHED_CLAIMS_EVICTION_RISK_H
#define SCHED_CLAIMS_EVICTION_RISK_H

#include "sched/queue/state.h"

/* What is learnt fades, so a job that has been kept off is looked at again this much later. */
#define EVICTION_RISK_RECHECK_MS (INT64_C(6) * 3600 * 1000)

/* How a condo's guests have fared. The sums fade with time, and are as of at_ms. */
struct guest_record {
    double evictions;
    double evicted_cpus;
    double lent_cpu_s;
    int64_t at_ms;
};

/* Call it before the CPUs that the condo's guests hold change. */
void eviction_risk_follow_time(struct queue *queue, size_t condo);

/* The holding is about to be told, for the first time, to leave the condo. */
void eviction_risk_note_eviction(struct queue *queue, const struct site_condo *condo,
                                 const struct holding *holding);

/* Takes the condos that the lane keeps off out of `nodes`, which may be NULL. Gives the longest run
 * that it would risk on any of those, or 0 if there are none. */
int64_t eviction_risk_narrow(struct queue *queue, const struct lane *lane, struct bitmap *nodes);

#endif
