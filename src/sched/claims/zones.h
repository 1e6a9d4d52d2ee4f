/* zones.h - what is kept between judgements of the claims. Private to src/sched.
 *
 * A zone is some nodes, and the lanes that have rights on them: at first one condo. Condos that
 * one job could span are joined, as is all that a job of a QOS that preempts can reach, while it
 * waits. A zone is judged again only when something on it has changed. A queue has no zones
 * until some lane has rights.
 */
#ifndef SCHED_CLAIMS_ZONES_H
#define SCHED_CLAIMS_ZONES_H

#include "sched/claims/claims.h"
#include "sched/queue/state.h"

struct zone {
    struct bitmap *nodes;
    GTree *lanes;      /* by key */
    GArray *pledges;   /* oldest first */
    int64_t *licences; /* that its claims keep */
    int64_t wake_ms;
    uint64_t reviewed_in; /* the last long round in which it was */
    bool is_stirred;
    bool insists; /* it was deferred, and a long round has found no idle room since */
    bool is_joined_by_qos;
    bool is_limited;    /* by a counter, which the end of a job elsewhere may free */
    bool lacks_licence; /* likewise */
    bool is_deferred;   /* it would evict for a job that may yet find idle nodes elsewhere */
};

/* A claim for which others have been told to go. It comes before all that have not got so far. */
struct pledge {
    uint64_t id;
    struct mould *mould;
    uint32_t *nodes;
    size_t node_count;
    bool as_owner;
};

/* An entry that has pledges. */
struct creditor {
    struct queue_entry *entry; /* NULL while it is out of the queue */
    size_t pledges;
};

/* What the claims keep of one node. */
struct node_claim {
    uint64_t claimed_id; /* of the first claim; 0 for none */
    struct amount claimed;
    const struct demand *only_for; /* of all those claims, if they are alike and none is pledged */

    /* Room for an owner's job that must first wait for other owners' jobs. */
    const struct demand *booked_for; /* NULL for none; it is only compared */
    uint64_t booked_id;
    int64_t booked_ms;
    struct amount spare;
    struct amount spare_for_guests;
    bool booked_as_owner;
};

/* Whether a job that lasts until then may have only what is spare. */
static inline bool node_claim_is_crossed(const struct node_claim *node_claim, int64_t until_ms)
{
    return node_claim->booked_for && (until_ms > node_claim->booked_ms || until_ms >= FOREVER_MS);
}

struct zones {
    struct zone **of_condo; /* by position, and last that of the site's own nodes */
    size_t count;
    GPtrArray **tenants; /* by node: its holdings */
    GPtrArray *warned;   /* holdings */
    GHashTable *creditors;
    GQueue stirred;
    int64_t wake_ms;
    struct zone *in_review; /* NULL between reviews */
    bool any_deferred;

    struct node_claim *node_claims; /* by node */
    struct bitmap *encumbered;      /* the nodes that have one */
    struct pool *left; /* once those in the way have gone, and the claims have started */
    int64_t *licences; /* that all the claims keep */

    GArray *moves;
    guint moves_made;

    /* Scratch. */
    uint64_t listings;
    struct amount *lent; /* by node: what guests had as the review began */
    struct pool *present;
    struct pool *trial;
};

void zones_free(struct queue *queue);

/* What the queue tells them. Each does nothing while there are none, but for a lane with rights. */
void zones_note_arrival(struct queue *queue, struct lane *lane);
void zones_note_departure(struct queue *queue, struct lane *lane);
void zones_note_entry(struct queue *queue, struct queue_entry *entry, const struct lane *lane,
                      bool is_queued);
void zones_note_holding(struct queue *queue, struct holding *holding, bool holds);
void zones_note_vacated(struct queue *queue, struct holding *holding, size_t node);
void zones_stir_all(struct queue *queue);

/* The counter has no room for some job. If that is at a review, the counter remembers for whom. */
void zones_note_refusal(struct queue *queue, struct counter *counter);

/* A long round is over, so the deferred ones may evict. */
void zones_insist(struct queue *queue);

/* Whether the node's has had its review of a long round. */
bool zones_were_reviewed(const struct queue *queue, size_t node);

/* Whether the node's is due for one. */
bool zones_await_review(const struct queue *queue, size_t node);

static inline bool zones_encumber(const struct queue *queue, size_t node)
{
    return queue->zones && bitmap_has(queue->zones->encumbered, node);
}

void zone_stir(struct queue *queue, struct zone *zone);

/* After a review that made no move. If a QOS joined it and no such job is left, it is freed, and
 * its condos are judged apart again. */
void zone_part_if_free(struct queue *queue, struct zone *zone);

/* Takes a pledge over. */
void zone_pledge(struct queue *queue, struct zone *zone, struct queue_entry *entry,
                 struct pledge pledge);

/* Frees what the pledge holds, once it is out of its zone. */
void zones_redeem(struct queue *queue, struct pledge *pledge);

struct queue_entry *zones_find_creditor(const struct queue *queue, uint64_t id);

/* Whether others have made way for the lane's head, which must then start nowhere else. */
bool zones_bind(const struct queue *queue, const struct lane *lane);

/* Whether the lane can run only on its owner's nodes. */
bool lane_stays_home(const struct lane *lane);

/* Takes what the claims keep out of a scratch pool, for an ordinary job that starts at from_ms. */
void zones_narrow(const struct queue *queue, const struct demand *demand, int64_t from_ms,
                  struct pool *view);
bool zones_keep_something(const struct queue *queue, const struct demand *demand);

int64_t zones_next_wake_ms(const struct queue *queue);

#endif
