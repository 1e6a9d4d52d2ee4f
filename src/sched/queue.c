#include "sched/queue.h"

#include <assert.h>
#include <string.h>

#include "base/alloc.h"
#include "model/wire.h"

struct shape {
    GBytes *key;
    size_t references;
    struct demand *demand;
    GSequence *entries;
    struct queue_entry *first; /* NULL, like `position`, while nothing of this shape is queued */
    GSequenceIter *position;

    bool possible; /* on the usable nodes, were they empty */
    uint64_t possible_as_of;
    bool overtaken; /* a job ahead of its first could use its nodes */
    bool lacks_licences;
};

struct queue {
    const struct pool *pool;
    struct pool *empty;
    GHashTable *shapes; /* by key */
    GSequence *order;   /* shapes, by their first entries */
    struct bitmap *usable;
    uint64_t usable_version;

    struct shape *last_blocked; /* all up to this one are known not to fit */
    struct bitmap *claimed;     /* the nodes that those could use */
    int64_t *reserved;          /* the licences that those need */
    bool reasons_are_current;
};

struct queue *queue_new(struct pool *pool)
{
    struct queue *queue = xmalloc(sizeof *queue);
    *queue = (struct queue){
        .pool = pool,
        .empty = pool_new(pool->site),
        .shapes = g_hash_table_new(g_bytes_hash, g_bytes_equal),
        .order = g_sequence_new(NULL),
        .usable = bitmap_new(pool->site->node_count),
        .usable_version = 1,
        .claimed = bitmap_new(pool->site->node_count),
        .reserved = xcalloc(pool->site->licence_count, sizeof *queue->reserved),
    };
    return queue;
}

void queue_free(struct queue *queue)
{
    assert(g_hash_table_size(queue->shapes) == 0);
    pool_free(queue->empty);
    g_hash_table_destroy(queue->shapes);
    g_sequence_free(queue->order);
    free(queue->usable);
    free(queue->claimed);
    free(queue->reserved);
    free(queue);
}

enum err_code queue_get_shape(struct queue *queue, const Resources *resources, int64_t time_limit_s,
                              struct shape **shape, struct err *err)
{
    AUTO_BUF struct buf packed = {0};
    buf_add(&packed, &time_limit_s, sizeof time_limit_s);
    wire_pack(&packed, resources);
    g_autoptr(GBytes) key = g_bytes_new(packed.data, packed.len);
    struct shape *found = g_hash_table_lookup(queue->shapes, key);
    if (!found) {
        struct demand *demand = NULL;
        TRY(demand_new(queue->pool->site, resources, time_limit_s, &demand, err));
        found = xmalloc(sizeof *found);
        *found = (struct shape){
            .key = g_bytes_ref(key), .demand = demand, .entries = g_sequence_new(NULL)};
        g_hash_table_insert(queue->shapes, key, found);
    }
    *shape = shape_share(found);
    return ERR_NONE;
}

struct shape *shape_share(struct shape *shape)
{
    shape->references++;
    return shape;
}

void queue_release_shape(struct queue *queue, struct shape *shape)
{
    if (--shape->references > 0)
        return;
    assert(!shape->first);
    g_hash_table_remove(queue->shapes, shape->key);
    g_bytes_unref(shape->key);
    g_sequence_free(shape->entries);
    demand_free(shape->demand);
    free(shape);
}

const struct demand *shape_demand(const struct shape *shape)
{
    return shape->demand;
}

int queue_entry_compare(const struct queue_entry *a, const struct queue_entry *b)
{
    if (a->priority != b->priority)
        return COMPARE(b->priority, a->priority);
    if (a->serial != b->serial)
        return COMPARE(a->serial, b->serial);
    return COMPARE(a->task, b->task);
}

static int compare_entries(const void *a, const void *b, UNUSED void *context)
{
    return queue_entry_compare(a, b);
}

static int compare_shapes(const void *a, const void *b, UNUSED void *context)
{
    return queue_entry_compare(((const struct shape *)a)->first, ((const struct shape *)b)->first);
}

void queue_judge_afresh(struct queue *queue)
{
    size_t licence_count = queue->pool->site->licence_count;
    if (queue->last_blocked) {
        bitmap_remove(queue->claimed, queue->claimed);
        memset(queue->reserved, 0, licence_count * sizeof *queue->reserved);
    }
    if (licence_count > 0)
        queue->reasons_are_current = false;
    queue->last_blocked = NULL;
}

static void disturb(struct queue *queue, const struct shape *shape)
{
    if (queue->last_blocked && compare_shapes(shape, queue->last_blocked, NULL) <= 0)
        queue_judge_afresh(queue);
    queue->reasons_are_current = false;
}

/* Moves the shape to where its first entry now puts it. */
static void reposition(struct queue *queue, struct shape *shape)
{
    GSequenceIter *head = g_sequence_get_begin_iter(shape->entries);
    struct queue_entry *first = g_sequence_iter_is_end(head) ? NULL : g_sequence_get(head);
    if (first == shape->first)
        return;
    if (shape->first) {
        disturb(queue, shape);
        g_sequence_remove(shape->position);
    }
    shape->first = first;
    shape->position = NULL;
    if (first) {
        shape->position = g_sequence_insert_sorted(queue->order, shape, compare_shapes, NULL);
        disturb(queue, shape);
    }
}

void queue_add(struct queue *queue, struct queue_entry *entry)
{
    entry->position = g_sequence_insert_sorted(entry->shape->entries, entry, compare_entries, NULL);
    reposition(queue, entry->shape);
}

void queue_remove(struct queue *queue, struct queue_entry *entry)
{
    g_sequence_remove(entry->position);
    entry->position = NULL;
    reposition(queue, entry->shape);
}

void queue_set_usable(struct queue *queue, size_t node, bool usable)
{
    if (bitmap_has(queue->usable, node) == usable)
        return;
    bitmap_set(queue->usable, node, usable);
    queue->usable_version++;
    queue->reasons_are_current = false;
    queue_judge_afresh(queue);
}

const struct bitmap *queue_usable_nodes(const struct queue *queue)
{
    return queue->usable;
}

/* A job that waits for a node to be mended should not keep the sound ones idle meanwhile. */
static bool is_possible(const struct queue *queue, struct shape *shape)
{
    if (shape->possible_as_of != queue->usable_version) {
        shape->possible = place(shape->demand, queue->empty, queue->usable, NULL);
        shape->possible_as_of = queue->usable_version;
    }
    return shape->possible;
}

static void reserve_licences(const struct demand *demand, int64_t *reserved)
{
    for (size_t i = 0; i < demand->licence_count; i++)
        reserved[demand->licences[i].position] += demand->licences[i].count;
}

struct queue_entry *queue_next(struct queue *queue, const struct bitmap *kept_back,
                               struct seating *seating)
{
    GSequenceIter *at = queue->last_blocked ? g_sequence_iter_next(queue->last_blocked->position)
                                            : g_sequence_get_begin_iter(queue->order);
    AUTO_FREE struct bitmap *open = bitmap_copy(queue->usable);
    bitmap_keep(open, queue->pool->roomy);
    bitmap_remove(open, kept_back);
    for (; !g_sequence_iter_is_end(at); at = g_sequence_iter_next(at)) {
        bitmap_remove(open, queue->claimed);
        if (bitmap_is_empty(open))
            break;
        struct shape *shape = g_sequence_get(at);
        bool licensed = place_licences(shape->demand, queue->pool, queue->reserved);
        if (licensed && place(shape->demand, queue->pool, open, seating))
            return shape->first;
        if (is_possible(queue, shape)) {
            reserve_licences(shape->demand, queue->reserved);
            if (licensed)
                bitmap_add(queue->claimed, shape->demand->reach);
        }
        queue->last_blocked = shape;
    }
    return NULL;
}

static void work_out_reasons(struct queue *queue)
{
    AUTO_FREE struct bitmap *unclaimed = bitmap_copy(queue->usable);
    AUTO_FREE int64_t *reserved = xcalloc(queue->pool->site->licence_count, sizeof *reserved);
    GSequenceIter *at = g_sequence_get_begin_iter(queue->order);
    for (; !g_sequence_iter_is_end(at); at = g_sequence_iter_next(at)) {
        struct shape *shape = g_sequence_get(at);
        shape->overtaken =
            bitmap_is_empty(unclaimed) || !place(shape->demand, queue->empty, unclaimed, NULL);
        shape->lacks_licences = !place_licences(shape->demand, queue->pool, reserved);
        if (!is_possible(queue, shape))
            continue;
        reserve_licences(shape->demand, reserved);
        if (!shape->lacks_licences)
            bitmap_remove(unclaimed, shape->demand->reach);
    }
    queue->reasons_are_current = true;
}

Reason queue_reason(struct queue *queue, const struct queue_entry *entry)
{
    if (!is_possible(queue, entry->shape))
        return REASON__NODES_UNAVAILABLE;
    bool is_first = entry == entry->shape->first;
    if (!is_first && entry->shape->demand->licence_count == 0)
        return REASON__PRIORITY;
    if (!queue->reasons_are_current)
        work_out_reasons(queue);
    if (entry->shape->lacks_licences)
        return REASON__LICENCES;
    return is_first && !entry->shape->overtaken ? REASON__RESOURCES : REASON__PRIORITY;
}

static void collect_entry(void *entry, void *entries)
{
    g_ptr_array_add(entries, entry);
}

static void collect_shape(void *shape, void *entries)
{
    g_sequence_foreach(((struct shape *)shape)->entries, collect_entry, entries);
}

GPtrArray *queue_entries(const struct queue *queue)
{
    GPtrArray *entries = g_ptr_array_new();
    g_sequence_foreach(queue->order, collect_shape, entries);
    return entries;
}
