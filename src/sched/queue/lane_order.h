/* lane_order.h - the lanes in the order in which they are judged. Private to src/sched.
 *
 * They lie in short arrays, each beside what it needs, so that a pass runs through memory and can
 * skip a whole block, while moving one lane shifts only its own block.
 */
#ifndef SCHED_QUEUE_LANE_ORDER_H
#define SCHED_QUEUE_LANE_ORDER_H

#include "sched/demand/need.h"

struct lane;
struct rival_group;

enum {
    BLOCK_SLOTS = 32
};

/* Lower goes first, part by part. */
enum key_part {
    KEY_TIER,
    KEY_RAISED,   /* by an administrator, above the usual priority */
    KEY_PUNCTUAL, /* 0 once it is overdue */
    KEY_LOWERED,
    KEY_RUNG,
    KEY_EXCESS, /* on the last rung, standing.over */
    KEY_WEIGHT,
    KEY_RANK, /* in fair share */
    KEY_SERIAL,
    KEY_TASK,
    KEY_PARTS,
};

struct key {
    int64_t of[KEY_PARTS];
};

struct slot {
    struct need need;
    struct rival_group *rival_group;
    struct lane *lane;
};

struct block {
    size_t count; /* never 0 */
    bool least_is_known;
    struct need least;
    struct slot slots[BLOCK_SLOTS];
};

/* A zeroed one is empty, and an empty one needs no freeing. */
struct lane_order {
    struct block **blocks;
    size_t count;
};

/* Good until the lane order changes. */
struct spot {
    size_t block;
    size_t slot;
};

int key_compare(const struct key *a, const struct key *b);

/* A lane's key must not change while it is in. */
void lane_order_insert(struct lane_order *lane_order, struct lane *lane);
void lane_order_remove(struct lane_order *lane_order, const struct lane *lane);

/* Where the first lane is whose key is not less; past the last block if there is none. */
struct spot lane_order_seek(const struct lane_order *lane_order, const struct key *key);

/* The lane at the spot, which moves on; NULL at the end. */
struct lane *lane_order_next(const struct lane_order *lane_order, struct spot *spot);
const struct slot *lane_order_next_slot(const struct lane_order *lane_order, struct spot *spot);

/* No lane of the block needs less, in any part. */
const struct need *block_least(struct block *block);

#endif
