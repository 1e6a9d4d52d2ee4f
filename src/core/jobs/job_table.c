#include "core/jobs/job_table.h"

#include <stdbool.h>
#include <string.h>

#include "base/alloc.h"

enum {
    BLOCK_SLOTS = 256,
    LOOK_AHEAD = 4,
};

struct slot {
    uint64_t id;
    struct job *job;
};

/* Never empty. */
struct job_block {
    uint64_t last_id;
    struct slot *slots;
    uint32_t count;
    uint32_t capacity;
};

struct place {
    size_t block;
    size_t slot;
};

/* Of the first job with that id or a higher one. Past the last, its block is block_count. */
static struct place locate(const struct job_table *table, uint64_t id)
{
    struct place place = {0};
    for (size_t end = table->block_count; place.block < end;) {
        size_t middle = (place.block + end) / 2;
        if (table->blocks[middle].last_id < id)
            place.block = middle + 1;
        else
            end = middle;
    }
    if (place.block == table->block_count)
        return place;

    /* Ids are whole numbers, so where few are missing there are few places to look. */
    const struct job_block *block = &table->blocks[place.block];
    place.slot = block->count - 1 - LESSER(block->last_id - id, block->count - 1);
    for (size_t end = block->slots[place.slot].id < id ? block->count : 0; place.slot < end;) {
        size_t middle = (place.slot + end) / 2;
        if (block->slots[middle].id < id)
            place.slot = middle + 1;
        else
            end = middle;
    }
    return place;
}

static void resize(struct job_block *block, uint32_t capacity)
{
    block->slots = xrealloc(block->slots, capacity, sizeof *block->slots);
    block->capacity = capacity;
}

static struct job_block *insert_block(struct job_table *table, size_t position)
{
    table->blocks = xrealloc(table->blocks, table->block_count + 1, sizeof *table->blocks);
    struct job_block *block = &table->blocks[position];
    memmove(block + 1, block, (table->block_count++ - position) * sizeof *block);
    *block = (struct job_block){0};
    return block;
}

static void split_block(struct job_table *table, size_t position)
{
    struct job_block *upper = insert_block(table, position + 1);
    struct job_block *lower = upper - 1;
    lower->count = upper->count = BLOCK_SLOTS / 2;
    resize(upper, upper->count);
    memcpy(upper->slots, lower->slots + lower->count, upper->count * sizeof *upper->slots);
    upper->last_id = lower->last_id;
    lower->last_id = lower->slots[lower->count - 1].id;
}

static struct place make_room(struct job_table *table, uint64_t id)
{
    size_t count = table->block_count;
    if (count == 0 || id > table->blocks[count - 1].last_id) {
        if (count == 0 || table->blocks[count - 1].count == BLOCK_SLOTS)
            insert_block(table, count++);
        table->blocks[count - 1].last_id = id;
        return (struct place){count - 1, table->blocks[count - 1].count};
    }
    struct place place = locate(table, id);
    if (table->blocks[place.block].count < BLOCK_SLOTS)
        return place;
    split_block(table, place.block);
    return locate(table, id);
}

void job_table_add(struct job_table *table, uint64_t id, struct job *job)
{
    struct place place = make_room(table, id);
    struct job_block *block = &table->blocks[place.block];
    if (block->count == block->capacity)
        resize(block, GREATER(2 * block->capacity, 1));
    struct slot *slot = &block->slots[place.slot];
    memmove(slot + 1, slot, (block->count++ - place.slot) * sizeof *slot);
    *slot = (struct slot){id, job};
    table->count++;
}

void job_table_remove(struct job_table *table, uint64_t id)
{
    struct place place = locate(table, id);
    struct job_block *block = &table->blocks[place.block];
    struct slot *slot = &block->slots[place.slot];
    memmove(slot, slot + 1, (--block->count - place.slot) * sizeof *slot);
    if (--table->count == 0) {
        job_table_clear(table);
    } else if (block->count == 0) {
        free(block->slots);
        memmove(block, block + 1, (--table->block_count - place.block) * sizeof *block);
    } else {
        block->last_id = block->slots[block->count - 1].id;
        if (block->count <= block->capacity / 4)
            resize(block, block->capacity / 2);
    }
}

void job_table_clear(struct job_table *table)
{
    for (size_t i = 0; i < table->block_count; i++)
        free(table->blocks[i].slots);
    free(table->blocks);
    *table = (struct job_table){0};
}

struct job *job_table_find(const struct job_table *table, uint64_t id)
{
    struct place place = locate(table, id);
    if (place.block == table->block_count)
        return NULL;
    const struct slot *slot = &table->blocks[place.block].slots[place.slot];
    return slot->id == id ? slot->job : NULL;
}

static bool is_in_place(const struct job_cursor *cursor)
{
    const struct job_table *table = cursor->table;
    return cursor->block < table->block_count &&
           cursor->slot < table->blocks[cursor->block].count &&
           table->blocks[cursor->block].slots[cursor->slot].id == cursor->passed_id;
}

static struct job *pass(struct job_cursor *cursor, struct place place)
{
    const struct slot *slot = &cursor->table->blocks[place.block].slots[place.slot];
    *cursor = (struct job_cursor){cursor->table, slot->id, place.block, place.slot};
    return slot->job;
}

struct job *job_cursor_next(struct job_cursor *cursor)
{
    const struct job_table *table = cursor->table;
    if (cursor->passed_id == UINT64_MAX)
        return NULL;
    struct place place = {cursor->block, cursor->slot + 1};
    if (!is_in_place(cursor) || place.slot == table->blocks[place.block].count)
        place = locate(table, cursor->passed_id + 1);
    if (place.block == table->block_count)
        return NULL;
    const struct job_block *block = &table->blocks[place.block];
    if (place.slot + LOOK_AHEAD < block->count)
        __builtin_prefetch(block->slots[place.slot + LOOK_AHEAD].job);
    return pass(cursor, place);
}

struct job *job_cursor_previous(struct job_cursor *cursor)
{
    const struct job_table *table = cursor->table;
    struct place place = is_in_place(cursor) ? (struct place){cursor->block, cursor->slot}
                                             : locate(table, cursor->passed_id);
    if (place.slot == 0 && place.block == 0)
        return NULL;
    if (place.slot == 0)
        place.slot = table->blocks[--place.block].count;
    place.slot--;
    return pass(cursor, place);
}
