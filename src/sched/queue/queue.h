/* queue.h - the scheduler: what runs and until when, what is free to start, and which starts next.
 *
 * It knows nothing of accounts or job records. Limits come to it as counters (counter.h), fair
 * share as standings (terms.h), and advance reservations as windows (windows.h). causes.h says why
 * an entry waits, and snapshot.h when it will start. Not thread-safe.
 *
 * Jobs of one shape, terms and priority form a lane, and only its head is judged. A judgement
 * stands until something changes that could undo it. docs/scheduling.md has the rules.
 */
#ifndef SCHED_QUEUE_QUEUE_H
#define SCHED_QUEUE_QUEUE_H

#include <glib.h>

#include "sched/queue/holding.h"

struct lane;
struct queue;
struct shape;
struct windows;

enum {
    QUEUE_USUAL_PRIORITY = 1000000
};

/* Embedded in the caller's job. Change its fields only while it is not queued. */
struct queue_entry {
    struct shape *shape;
    struct terms *terms;
    uint64_t id;
    uint64_t serial;          /* lower first */
    uint32_t task;            /* lower first, after `serial` */
    uint32_t priority;        /* higher first */
    int64_t since_ms;         /* when it was first free to start */
    uint32_t more_tasks;      /* of its array, that could start straight after it */
    uint32_t throttled_tasks; /* likewise, for an array with a throttle, which has no more_tasks */

    /* The queue's own. */
    struct lane *lane;
    struct queue_entry *child;
    struct queue_entry *sibling;
    struct queue_entry *above; /* its parent, or the sibling before it */
};

static inline bool queue_has(const struct queue_entry *entry)
{
    return entry->lane != NULL;
}

/* The pool is the caller's, and must outlive the queue; only holdings change it. The policy is its
 * site's. At first no node is usable. */
struct queue *queue_new(struct pool *pool);

/* Every shape and holding must have been released. */
void queue_free(struct queue *queue);

/* Everything happens at the time last given. */
void queue_set_time(struct queue *queue, int64_t now_ms);

/* How much of its thread the scheduler takes; see round.h. Work is in nanoseconds, as it reckons
 * them from what it has looked at. A part that is 0 is off, and at first all are. */
struct pace {
    int64_t slice_work; /* after this much, queue_next gives NULL; see queue_is_interrupted */
    int64_t long_work;  /* a round that has cost this much is not begun again for each event */
    int64_t rest_ratio; /* each unit of work that starts nothing is paid for by so many of time */
    size_t many_lanes;  /* from here on, the order and the listing lag a little behind events */
};

#define PACE_LIVE ((struct pace){500000, 200000, 6, 2000})

void queue_set_pace(struct queue *queue, struct pace pace);

/* A slice is whatever comes between two calls of this. */
void queue_begin_slice(struct queue *queue);

/* Why queue_next or queue_next_move gave NULL, if not for lack of anything to do: the slice is
 * spent, or nothing will be judged until queue_next_wake_ms. */
bool queue_is_interrupted(const struct queue *queue);
bool queue_is_resting(const struct queue *queue);

/* Whether a pass is under way that events do not begin again. Until it ends there are no moves,
 * and the nodes that are kept back stay as they were. */
bool queue_presses_on(const struct queue *queue);

/* Whether it has the `many_lanes` of its pace. */
bool queue_is_large(const struct queue *queue);

/* A counted reference to the shape of such jobs; fails as demand_new does. */
MUST_USE enum err_code queue_get_shape(struct queue *queue, const Resources *resources,
                                       int64_t time_limit_s, struct shape **shape, struct err *err);
struct shape *shape_share(struct shape *shape);
void queue_release_shape(struct queue *queue, struct shape *shape);
const struct demand *shape_demand(const struct shape *shape);

/* Whether it would fit on these nodes, were they empty and in service. */
bool queue_could_fit(const struct queue *queue, const struct demand *demand,
                     const struct bitmap *nodes);

/* Where such a job would go if the usable nodes were empty; false if nowhere. */
bool queue_sketch(const struct queue *queue, const struct shape *shape, struct seating *seating);

void queue_add(struct queue *queue, struct queue_entry *entry);
void queue_remove(struct queue *queue, struct queue_entry *entry);

/* Takes it from the pool and charges its counters. Gives the queue's copy, for queue_let_go. */
struct holding *queue_hold(struct queue *queue, const struct holding *holding);
void queue_let_go(struct queue *queue, struct holding *holding);

/* Frees its seat on one node. It must have another, and an end that has come. */
void queue_let_go_of_node(struct queue *queue, struct holding *holding, size_t node);

/* Tells it how long a job of the claimant's really ran. */
void queue_learn(struct queue *queue, struct claimant *claimant, int64_t limit_s, int64_t run_s);

/* Whether a node is in service. */
void queue_set_usable(struct queue *queue, size_t node, bool usable);
const struct bitmap *queue_usable_nodes(const struct queue *queue);

/* Whether a node has a file system that it should. At first all do. */
void queue_set_mounted(struct queue *queue, size_t node, size_t filesystem, bool mounted);

/* It takes a reference of its own. NULL means that there are none. */
void queue_set_windows(struct queue *queue, struct windows *windows);

/* Call it when a counter's cap or spending changes. */
void queue_judge_afresh(struct queue *queue);

/* The claimants that have entries, in no set order. Good until the next queue_add or
 * queue_remove. */
struct claimant *const *queue_contenders(const struct queue *queue, size_t *count);

/* Whether fresh standings could change what queue_next does: the policy uses them, and it is
 * about to judge something. Ask before it, and if so give every contender its own. */
bool queue_wants_standings(const struct queue *queue);

/* Costs nothing unless the order changes. */
void queue_set_standing(struct queue *queue, struct claimant *claimant, struct standing standing);

/* The next job that may start, and where; NULL if there is none. The caller must then remove it
 * and hold its seating. `kept_back` are nodes that no job may take. */
struct queue_entry *queue_next(struct queue *queue, const struct bitmap *kept_back,
                               struct seating *seating);

/* When time alone could next let a job start; 0 for never. Good once queue_next has given NULL. */
int64_t queue_next_wake_ms(const struct queue *queue);

/* A queued entry's priority as it is listed: never more than that of one ahead of it. */
uint32_t queue_listed_priority(struct queue *queue, const struct queue_entry *entry);

/* Since the queue was made. */
struct queue_counts {
    uint64_t passes;
    uint64_t started;
    uint64_t backfilled; /* of those, the ones that went ahead of a reservation */
    uint64_t depth_sum;  /* lanes looked at */
    uint64_t last_depth;
    uint64_t most_depth;
    uint64_t plans; /* reservations worked out */
    int64_t work;   /* as in struct pace */
    int64_t last_backfill_ms;
    size_t entries; /* now */
    size_t lanes;
    size_t holdings;
    size_t reservations;
};

struct queue_counts queue_counts(const struct queue *queue);

/* Changes whenever a forecast might. */
uint64_t queue_version(const struct queue *queue);

/* What the entry holds if it starts now. It points into the entry's shape and the seating. */
struct holding queue_entry_holding(const struct queue_entry *entry, const struct seating *seating,
                                   int64_t now_ms);

#endif
