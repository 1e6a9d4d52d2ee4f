/* estates.h - what is kept between judgements of the claims. Private to src/sched.
 *
 * An estate is some nodes, and the lanes that have rights on them: at first one condo. Condos that
 * one job could span are joined, as is all that a job of a QOS that preempts can reach, while it
 * waits. An estate is judged again only when something on it has changed. A queue has no estates
 * until some lane has rights.
 */
#ifndef SCHED_ESTATES_H
#define SCHED_ESTATES_H

#include "sched/claims.h"
#include "sched/state.h"

struct estate {
    struct bitmap *nodes;
    GTree *lanes;      /* by key */
    GArray *pledges;   /* oldest first */
    int64_t *licences; /* that its claims keep */
    int64_t wake_ms;
    uint64_t heard_in; /* the last long round in which it was */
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
struct lien {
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
static inline bool lien_is_crossed(const struct lien *lien, int64_t until_ms)
{
    return lien->booked_for && (until_ms > lien->booked_ms || until_ms >= FOREVER_MS);
}

struct estates {
    struct estate **of_condo; /* by position, and last that of the site's own nodes */
    size_t count;
    GPtrArray **tenants; /* by node: its holdings */
    GPtrArray *warned;   /* holdings */
    GHashTable *creditors;
    GQueue stirred;
    int64_t wake_ms;
    struct estate *at_hearing; /* NULL between hearings */
    bool any_deferred;

    struct lien *liens;        /* by node */
    struct bitmap *encumbered; /* the nodes that have one */
    struct pool *left;         /* once those in the way have gone, and the claims have started */
    int64_t *licences;         /* that all the claims keep */

    GArray *moves;
    guint moves_made;

    /* Scratch. */
    uint64_t listings;
    struct amount *lent; /* by node: what guests had as the hearing began */
    struct pool *present;
    struct pool *trial;
};

void estates_free(struct queue *queue);

/* What the queue tells them. Each does nothing while there are none, but for a lane with rights. */
void estates_note_arrival(struct queue *queue, struct lane *lane);
void estates_note_departure(struct queue *queue, struct lane *lane);
void estates_note_entry(struct queue *queue, struct queue_entry *entry, const struct lane *lane,
                        bool is_queued);
void estates_note_holding(struct queue *queue, struct holding *holding, bool holds);
void estates_note_vacated(struct queue *queue, struct holding *holding, size_t node);
void estates_stir_all(struct queue *queue);

/* The counter has no room for some job. If that is at a hearing, the counter remembers for whom. */
void estates_note_refusal(struct queue *queue, struct counter *counter);

/* A long round is over, so the deferred ones may evict. */
void estates_insist(struct queue *queue);

/* Whether the node's has had its hearing of a long round. */
bool estates_were_heard(const struct queue *queue, size_t node);

/* Whether the node's is due for one. */
bool estates_await_hearing(const struct queue *queue, size_t node);

static inline bool estates_encumber(const struct queue *queue, size_t node)
{
    return queue->estates && bitmap_has(queue->estates->encumbered, node);
}

void estate_stir(struct queue *queue, struct estate *estate);

/* After a hearing that made no move. If a QOS joined it and no such job is left, it is freed, and
 * its condos are judged apart again. */
void estate_part_if_free(struct queue *queue, struct estate *estate);

/* Takes a pledge over. */
void estate_pledge(struct queue *queue, struct estate *estate, struct queue_entry *entry,
                   struct pledge pledge);

/* Frees what the pledge holds, once it is out of its estate. */
void estates_redeem(struct queue *queue, struct pledge *pledge);

struct queue_entry *estates_find_creditor(const struct queue *queue, uint64_t id);

/* Whether others have made way for the lane's head, which must then start nowhere else. */
bool estates_bind(const struct queue *queue, const struct lane *lane);

/* Whether the lane can run only on its owner's nodes. */
bool lane_stays_home(const struct lane *lane);

/* Takes what the claims keep out of a scratch pool, for an ordinary job that starts at from_ms. */
void estates_narrow(const struct queue *queue, const struct demand *demand, int64_t from_ms,
                    struct pool *view);
bool estates_keep_something(const struct queue *queue, const struct demand *demand);

int64_t estates_next_wake_ms(const struct queue *queue);

#endif
