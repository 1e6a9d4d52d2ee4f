/* state.h - the scheduler's data, shared by its own files and by nothing else. */
#ifndef SCHED_QUEUE_STATE_H
#define SCHED_QUEUE_STATE_H

#include "sched/queue/lane_order.h"
#include "sched/queue/queue.h"
#include "sched/queue/timeline.h"

/* The most that some nodes could give a job now. */
struct offer {
    struct need brief;   /* to one that ends before the reservations on them begin */
    struct need lasting; /* to any other */
    uint64_t as_of;      /* a queue.room_version */
};

enum {
    MOST_MISSES = 48
};

/* What the shapes that can use the very same nodes have in common. */
struct reach_group {
    struct mould *mould; /* of any of them */
    size_t rival_group_count;
    struct offer offer;
    struct need *misses; /* that the openings could not meet, as of the offer; NULL at first */
    size_t miss_count;
    uint64_t overtaken_in; /* a queue.listings in which lanes ahead had first call on it all */
};

/* What those of them have in common that have one home, and compete for the same licences and
 * window. The first of its lanes that is blocked gets a reservation. */
struct rival_group {
    uint64_t settled_in; /* the pass in which that happened */
    bool is_starved;     /* one of its licences had then run out, so no lane of it can start */
    struct reach_group *reach_group;
    uint64_t passed_window_in; /* likewise, for a lane that must first wait out a window */
    struct mould *mould;       /* of any of them */
    size_t shape_count;
    size_t lane_count;
};

/* How a shape would be seated in one of its partitions, were the usable nodes empty. */
struct sketch {
    bool possible;
    struct extent extent;
};

struct shape {
    struct mould *mould;
    struct rival_group *rival_group;
    uint64_t failed_as_of; /* a queue.room_version at which it could not be placed */
    GBytes *key;           /* NULL in a forecast, and for a pattern */
    size_t references;

    const struct demand *sketched; /* its own, or the relaxed one */
    uint64_t sketched_as_of;       /* a queue.usable_version */
    struct sketch sketches[];      /* by choice */
};

/* Of a job that has claimed room which others are yet to leave. */
struct prospective_start {
    int64_t start_ms; /* 0 if it has no claim */
    size_t victims;
    uint64_t last_id; /* of them, to go */
};

struct lane {
    struct key key;
    struct shape *shape;
    struct terms *terms;
    uint32_t priority;
    struct queue_entry *head; /* the root of a pairing heap */
    size_t length;
    uint64_t last_serial; /* the highest that it has had */
    GList claimant_link;
    int64_t reserved_ms; /* the start of the last reservation that it had */
    int64_t booked_ms;   /* likewise, on its own nodes; see booking.h */
    int64_t reorder_ms;  /* when time next changes its key; 0 for never */
    uint64_t claimed_in; /* a pass in which it kept something from those behind it */

    struct zone *zone;              /* NULL unless its jobs have rights; see zones.h */
    struct prospective_start claim; /* the first */
    bool is_outrun;                 /* one of its jobs could claim nothing, so no later one could */

    Reason reason;
    uint64_t reason_as_of;    /* a queue.listings */
    uint32_t listed_priority; /* 0 if it has come since the last listing */
};

/* See headroom.h. */
struct headroom {
    struct bitmap *nodes; /* NULL until first needed */
    size_t wanted;
    uint64_t as_of; /* a queue.room_version */
};

/* Room that is kept for a blocked lane's head. */
struct reservation {
    struct lane *lane;
    const struct demand *demand;
    bool licences_only; /* a job that waits for a licence keeps no node from others */
    int64_t start_ms;   /* 0 if no time could be found */
    int64_t end_ms;
    struct seating seating;
    struct amount *spare;    /* by seat: what others may still have of that node meanwhile */
    int64_t *spare_licences; /* by position in the site */
    struct headroom headroom;
};

/* A node that has a free CPU. */
struct opening {
    struct amount now;
    struct amount spare; /* for a job that lasts past reserved_ms */
    int64_t reserved_ms; /* 0 if nothing is reserved on it */
};

/* One walk down the lane order. It goes on from call to call, until something undoes a judgement.
 */
struct pass {
    uint64_t number;
    bool begun;
    bool finished;
    struct key cursor;     /* the lanes before it have been judged */
    struct key last_claim; /* of the last lane that keeps something from those behind it */
    bool has_claim;
    bool kept_headroom; /* from some lane that did not start */
    size_t honoured;    /* reservations that the lanes from the cursor on must not delay */
    size_t settled_rival_groups;
    size_t starved_rival_groups; /* of those */
    struct bitmap *covered;      /* the nodes of the settled ones */
    struct bitmap *closed;       /* under fcfs, the nodes that blocked lanes could use */
    int64_t *closed_licences;
    int64_t wake_ms;
    uint64_t depth;
};

/* See round.h. */
struct round {
    uint64_t number;
    bool is_open;
    bool is_long;
    bool is_stale;        /* something has happened that its pass has not heeded */
    bool is_broken_off;   /* its pass was abandoned while it pressed on */
    struct key resume_at; /* where that had got to */
    int64_t work;
    int64_t wasted_work;
    size_t lanes_sorted;
    struct bitmap *withheld; /* nodes that its pass leaves alone */
};

struct queue {
    const struct site *site;
    enum site_policy policy;
    int64_t now_ms;
    struct pool *pool;
    struct pool *empty;
    struct bitmap *usable;
    uint64_t usable_version;
    struct windows *windows;

    struct timeline holdings;
    GPtrArray *insiders; /* those that named a window */

    GHashTable *shapes;       /* by key */
    GQueue new_shapes;        /* references to the latest, oldest first */
    GHashTable *patterns;     /* shapes that serve for any time limit, by packed resources */
    GQueue pattern_keys;      /* oldest first */
    GHashTable *rival_groups; /* by mould */
    GHashTable *reach_groups; /* likewise */
    GHashTable *lanes;        /* a set */
    size_t waiting_rival_groups;
    struct lane_order lane_order;
    GPtrArray *contenders;
    int64_t reorder_ms;       /* time alone changes no key before this; 0 for never */
    GQueue unsorted;          /* claimants whose lanes wait to be reordered */
    struct claimant *sorting; /* one that has been taken from those; may be NULL */
    size_t lanes_to_sort;     /* at the head of its list */
    int64_t all_cpus;

    struct pace pace;
    struct round round;
    int64_t work; /* that has yet to be put down to a slice and a round */
    int64_t slice_work;
    int64_t rested_us; /* when the work that was wasted will have been paid for */

    struct zones *zones;     /* NULL until they are needed */
    struct traffic *traffic; /* by condo; NULL if there are none */

    struct pass pass;
    struct reservation *reservations; /* the first `planned` are worked out, and outlast a pass */
    size_t planned;
    size_t reservation_room;

    uint64_t room_version; /* changes with whatever decides if a job fits now */
    struct bitmap *kept_back;
    struct opening *openings;
    uint32_t *opening_of; /* by node */
    struct bitmap *open;  /* the nodes that have one */
    struct offer offer;   /* of all the openings, and as of the same version */

    uint64_t version; /* changes with anything at all */
    uint64_t listed_as_of;
    int64_t listed_ms;
    uint64_t listings;
    uint32_t last_priority; /* that was listed */
    struct queue_counts counts;

    /* Scratch. */
    struct pool *future;
    struct pool *view;
    struct bitmap *allowed;
    uint32_t *positions; /* room for all nodes */
    struct seating trial;
};

/* With one reference. It takes over the caller's reference to the mould. */
struct shape *shape_new(struct queue *queue, struct mould *mould);

/* Lets go of those that are kept in case they are asked for again. */
void shapes_forget(struct queue *queue);

/* An empty one, whose work counts as the queue's. The caller frees it. */
struct pool *queue_new_pool(struct queue *queue);

GHashTable *rival_groups_new(void);
GHashTable *reach_groups_new(void);
GHashTable *lanes_new(void);

/* Gives the lane the key that it should now have. */
void lane_reorder(struct queue *queue, struct lane *lane);

/* The demand that is placed for the lane's head: the relaxed one, once it has held out for long
 * enough. lane_patience_ms is when that is; 0 if it does not hold out. */
const struct demand *lane_demand(const struct queue *queue, const struct lane *lane);
int64_t lane_patience_ms(const struct queue *queue, const struct lane *lane);

/* Goes through a lane's entries in order, while the lane is left alone. Start with only the lane,
 * and always end it. */
struct lane_walk {
    struct lane *lane;
    struct queue_entry *at;
    struct queue_entry *passed;
};

struct queue_entry *lane_walk_next(struct lane_walk *walk);
void lane_walk_end(struct lane_walk *walk);

/* How many of the lane's entries come before this one. It takes those that it looks at from
 * `*visits`, and if they run out gives an estimate. */
size_t lane_count_before(const struct lane *lane, const struct queue_entry *entry, size_t *visits);

#endif
