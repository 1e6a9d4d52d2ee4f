/* victims.h - who must give way to one job, at the least loss of work. Private to src/sched.
 *
 * It supposes that the zones' `left` pool is up to date on the nodes that it is given.
 */
#ifndef SCHED_CLAIMS_VICTIMS_H
#define SCHED_CLAIMS_VICTIMS_H

#include "sched/claims/zones.h"

/* One job's attempt to claim room. */
struct claim_attempt {
    struct queue *queue;
    struct lane *lane;
    const struct bitmap *nodes; /* in service, and of one zone */
    bool as_owner;              /* else by its QOS */
    bool only_told;             /* nobody is to be disturbed who has not been already */
};

struct victim {
    struct holding *holding;
    const struct site_condo *condo; /* NULL if the rule is its QOS's */
    const PreemptRule *rule;
    size_t node;       /* the first that it has of the attempt's */
    double rank;       /* in one order that is tried */
    int64_t tell_ms;   /* when it can be told to go; now, if it has been */
    int64_t gone_ms;   /* when it can be made to */
    bool runs_out;     /* its own time limit comes first */
    double loss;       /* of work, if it leaves */
    enum fate mildest; /* that costs nothing */
    enum fate fate;
};

/* Whether the attempt could make the holding give up that seat. */
bool claim_outranks(const struct claim_attempt *attempt, const struct holding *holding,
                    const struct seat *seat);

/* Whether the job fits in `pool` on the attempt's nodes, within its counters, the windows and the
 * room that is booked for others, if it starts between now and start_ms. `seating` may be NULL. */
bool claim_fits(const struct claim_attempt *attempt, const struct pool *pool, int64_t start_ms,
                struct seating *seating);

/* The victims, every one of them needed, and where the job then goes; NULL if no choice of victims
 * would do. Their fates are promised, and `left` has what they give up. The caller frees it. */
GArray *victims_choose(const struct claim_attempt *attempt, struct seating *seating);

/* Gives `pool` what the holding's change of fate frees for the attempt, or takes it back. */
void claim_shift(const struct claim_attempt *attempt, const struct holding *holding, enum fate from,
                 enum fate to, struct pool *pool);

#endif
