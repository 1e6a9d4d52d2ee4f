#include "sched/queue/lane_order.h"

#include <assert.h>
#include <string.h>

#include "base/alloc.h"
#include "sched/queue/state.h"

int key_compare(const struct key *a, const struct key *b)
{
    for (int i = 0; i < KEY_PARTS; i++)
        if (a->of[i] != b->of[i])
            return a->of[i] < b->of[i] ? -1 : 1;
    return 0;
}

static bool is_before(const struct slot *slot, const struct key *key)
{
    return key_compare(&slot->lane->key, key) < 0;
}

struct spot lane_order_seek(const struct lane_order *lane_order, const struct key *key)
{
    struct spot spot = {0};
    for (size_t end = lane_order->count; spot.block < end;) {
        size_t middle = (spot.block + end) / 2;
        const struct block *block = lane_order->blocks[middle];
        if (is_before(&block->slots[block->count - 1], key))
            spot.block = middle + 1;
        else
            end = middle;
    }
    if (spot.block == lane_order->count)
        return spot;
    const struct block *block = lane_order->blocks[spot.block];
    for (size_t end = block->count - 1; spot.slot < end;) {
        size_t middle = (spot.slot + end) / 2;
        if (is_before(&block->slots[middle], key))
            spot.slot = middle + 1;
        else
            end = middle;
    }
    return spot;
}

const struct slot *lane_order_next_slot(const struct lane_order *lane_order, struct spot *spot)
{
    if (spot->block >= lane_order->count)
        return NULL;
    const struct block *block = lane_order->blocks[spot->block];
    const struct slot *slot = &block->slots[spot->slot];
    if (++spot->slot == block->count)
        *spot = (struct spot){spot->block + 1, 0};
    return slot;
}

struct lane *lane_order_next(const struct lane_order *lane_order, struct spot *spot)
{
    const struct slot *slot = lane_order_next_slot(lane_order, spot);
    return slot ? slot->lane : NULL;
}

static struct block *add_block(struct lane_order *lane_order, size_t at)
{
    lane_order->blocks =
        xrealloc(lane_order->blocks, lane_order->count + 1, sizeof(struct block *));
    memmove(lane_order->blocks + at + 1, lane_order->blocks + at,
            (lane_order->count++ - at) * sizeof(struct block *));
    struct block *block = lane_order->blocks[at] = xmalloc(sizeof *block);
    block->count = 0;
    block->least_is_known = false;
    return block;
}

static void drop_block(struct lane_order *lane_order, size_t at)
{
    free(lane_order->blocks[at]);
    memmove(lane_order->blocks + at, lane_order->blocks + at + 1,
            (--lane_order->count - at) * sizeof(struct block *));
    if (lane_order->count == 0)
        free(g_steal_pointer(&lane_order->blocks));
}

/* Moves the last `count` slots of one block to the end of another. */
static void move_slots(struct block *to, struct block *from, size_t count)
{
    from->count -= count;
    memcpy(to->slots + to->count, from->slots + from->count, count * sizeof *from->slots);
    to->count += count;
    to->least_is_known = from->least_is_known = false;
}

void lane_order_insert(struct lane_order *lane_order, struct lane *lane)
{
    struct spot spot = lane_order_seek(lane_order, &lane->key);
    if (lane_order->count == 0)
        add_block(lane_order, 0);
    else if (spot.block == lane_order->count)
        spot = (struct spot){spot.block - 1, lane_order->blocks[spot.block - 1]->count};
    struct block *block = lane_order->blocks[spot.block];
    if (block->count == BLOCK_SLOTS) {
        struct block *upper = add_block(lane_order, spot.block + 1);
        move_slots(upper, block, BLOCK_SLOTS / 2);
        if (spot.slot > block->count) {
            spot.slot -= block->count;
            block = upper;
        }
    }
    struct slot *slot = &block->slots[spot.slot];
    memmove(slot + 1, slot, (block->count++ - spot.slot) * sizeof *slot);
    *slot = (struct slot){lane->shape->mould->need, lane->shape->rival_group, lane};
    slot->need.of[NEED_EXCESS] = need_clamp(lane->key.of[KEY_EXCESS]);
    if (block->least_is_known)
        need_lower(&block->least, &slot->need);
}

void lane_order_remove(struct lane_order *lane_order, const struct lane *lane)
{
    struct spot spot = lane_order_seek(lane_order, &lane->key);
    for (struct spot next = spot; lane_order_next(lane_order, &next) != lane; spot = next)
        assert(next.block < lane_order->count);
    struct block *block = lane_order->blocks[spot.block];
    struct slot *slot = &block->slots[spot.slot];
    memmove(slot, slot + 1, (--block->count - spot.slot) * sizeof *slot);
    block->least_is_known = false;
    if (spot.block > 0 &&
        lane_order->blocks[spot.block - 1]->count + block->count <= BLOCK_SLOTS / 2)
        move_slots(lane_order->blocks[spot.block - 1], block, block->count);
    if (block->count == 0)
        drop_block(lane_order, spot.block);
}

const struct need *block_least(struct block *block)
{
    if (!block->least_is_known) {
        struct need least = block->slots[0].need;
        for (size_t i = 1; i < block->count; i++)
            need_lower(&least, &block->slots[i].need);
        block->least = least;
        block->least_is_known = true;
    }
    return &block->least;
}
