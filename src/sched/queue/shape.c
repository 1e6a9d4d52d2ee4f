/* Shapes: one resolved demand for all the jobs that ask for the same, and the groups of shapes that
 * want the same nodes. */
#include <assert.h>
#include <string.h>

#include "base/alloc.h"
#include "model/wire.h"
#include "sched/demand/choices.h"
#include "sched/queue/state.h"

/* Making a shape takes a look at every node, so the latest outlive their jobs, unless they are so
 * unusual as to be large. Most differ only in their time limits, and are copied from a pattern. */
enum {
    KEPT_SHAPES = 512,
    KEPT_PATTERNS = 2048,
    LONGEST_KEPT_KEY = 1024,
};

static guint hash_reach_group(const void *key)
{
    return (guint)bitmap_hash(((const struct mould *)key)->demand->reach);
}

static gboolean is_same_reach_group(const void *a, const void *b)
{
    return bitmap_equals(((const struct mould *)a)->demand->reach,
                         ((const struct mould *)b)->demand->reach);
}

GHashTable *reach_groups_new(void)
{
    return g_hash_table_new(hash_reach_group, is_same_reach_group);
}

static guint hash_rival_group(const void *key)
{
    const struct bitmap *home = ((const struct mould *)key)->demand->home;
    return hash_reach_group(key) + (home ? (guint)bitmap_hash(home) : 0);
}

static gboolean is_same_rival_group(const void *left, const void *right)
{
    const struct demand *a = ((const struct mould *)left)->demand;
    const struct demand *b = ((const struct mould *)right)->demand;
    bool same = a->licence_count == b->licence_count && g_strcmp0(a->window, b->window) == 0 &&
                a->filesystems == b->filesystems;
    for (size_t i = 0; same && i < a->licence_count; i++)
        same = a->licences[i].position == b->licences[i].position;
    same = same && (a->home && b->home ? bitmap_equals(a->home, b->home) : a->home == b->home);
    return same && is_same_reach_group(left, right);
}

GHashTable *rival_groups_new(void)
{
    return g_hash_table_new(hash_rival_group, is_same_rival_group);
}

static struct reach_group *find_reach_group(struct queue *queue, struct mould *mould)
{
    struct reach_group *reach_group = g_hash_table_lookup(queue->reach_groups, mould);
    if (reach_group)
        return reach_group;
    reach_group = xcalloc(1, sizeof *reach_group);
    reach_group->mould = mould_share(mould);
    g_hash_table_insert(queue->reach_groups, mould, reach_group);
    return reach_group;
}

static struct rival_group *find_rival_group(struct queue *queue, struct mould *mould)
{
    struct rival_group *rival_group = g_hash_table_lookup(queue->rival_groups, mould);
    if (rival_group)
        return rival_group;
    rival_group = xmalloc(sizeof *rival_group);
    *rival_group = (struct rival_group){.reach_group = find_reach_group(queue, mould),
                                        .mould = mould_share(mould)};
    rival_group->reach_group->rival_group_count++;
    g_hash_table_insert(queue->rival_groups, mould, rival_group);
    return rival_group;
}

static void drop_rival_group(struct queue *queue, struct rival_group *rival_group)
{
    assert(rival_group->lane_count == 0);
    struct reach_group *reach_group = rival_group->reach_group;
    g_hash_table_remove(queue->rival_groups, rival_group->mould);
    mould_release(rival_group->mould);
    free(rival_group);
    if (--reach_group->rival_group_count > 0)
        return;
    g_hash_table_remove(queue->reach_groups, reach_group->mould);
    mould_release(reach_group->mould);
    free(reach_group->misses);
    free(reach_group);
}

static struct shape *shape_in_group(struct rival_group *rival_group, struct mould *mould)
{
    rival_group->shape_count++;
    struct shape *shape =
        xmalloc(sizeof *shape + mould->demand->choice_count * sizeof *shape->sketches);
    *shape = (struct shape){.mould = mould, .rival_group = rival_group, .references = 1};
    return shape;
}

struct shape *shape_new(struct queue *queue, struct mould *mould)
{
    return shape_in_group(find_rival_group(queue, mould), mould);
}

static void keep_latest_shapes(struct queue *queue, size_t most)
{
    while (queue->new_shapes.length > most)
        queue_release_shape(queue, g_queue_pop_head(&queue->new_shapes));
}

static void keep_latest_patterns(struct queue *queue, size_t most)
{
    while (queue->pattern_keys.length > most) {
        g_autoptr(GBytes) key = g_queue_pop_head(&queue->pattern_keys);
        queue_release_shape(queue, g_hash_table_lookup(queue->patterns, key));
        g_hash_table_remove(queue->patterns, key);
    }
}

void shapes_forget(struct queue *queue)
{
    keep_latest_shapes(queue, 0);
    keep_latest_patterns(queue, 0);
}

static void keep_pattern(struct queue *queue, GBytes *key, const struct shape *shape)
{
    g_hash_table_insert(queue->patterns, key,
                        shape_in_group(shape->rival_group, mould_share(shape->mould)));
    g_queue_push_tail(&queue->pattern_keys, g_bytes_ref(key));
    keep_latest_patterns(queue, KEPT_PATTERNS);
}

static enum err_code resolve_shape(struct queue *queue, const Resources *resources,
                                   int64_t time_limit_s, struct shape **shape, struct err *err)
{
    struct demand *demand = NULL;
    struct pool sound = *queue->empty;
    sound.troubled = 0;
    sound.work = NULL;
    TRY(demand_new(&sound, resources, time_limit_s, NULL, &demand, err));
    struct mould *mould = mould_new(queue->site, demand);
    const struct rival_group *rival_group = g_hash_table_lookup(queue->rival_groups, mould);
    if (rival_group)
        mould_borrow_nodes(mould, rival_group->mould);
    *shape = shape_new(queue, mould);
    return ERR_NONE;
}

enum err_code queue_get_shape(struct queue *queue, const Resources *resources, int64_t time_limit_s,
                              struct shape **shape, struct err *err)
{
    AUTO_BUF struct buf packed = {0};
    buf_add(&packed, &time_limit_s, sizeof time_limit_s);
    wire_pack(&packed, resources);
    g_autoptr(GBytes) key = g_bytes_new(packed.data, packed.len);
    struct shape *found = g_hash_table_lookup(queue->shapes, key);
    if (found) {
        *shape = shape_share(found);
        return ERR_NONE;
    }
    g_autoptr(GBytes) untimed = NULL;
    if (packed.len <= LONGEST_KEPT_KEY && choices_suit_time(queue->site, resources, time_limit_s))
        untimed =
            g_bytes_new_from_bytes(key, sizeof time_limit_s, packed.len - sizeof time_limit_s);
    const struct shape *pattern = untimed ? g_hash_table_lookup(queue->patterns, untimed) : NULL;
    if (pattern) {
        *shape = shape_in_group(pattern->rival_group, mould_retime(pattern->mould, time_limit_s));
    } else {
        TRY(resolve_shape(queue, resources, time_limit_s, shape, err));
        if (untimed && shape_demand(*shape)->kind == DEMAND_PLAIN)
            keep_pattern(queue, untimed, *shape);
    }
    (*shape)->key = g_bytes_ref(key);
    g_hash_table_insert(queue->shapes, key, *shape);
    if (packed.len <= LONGEST_KEPT_KEY)
        g_queue_push_tail(&queue->new_shapes, shape_share(*shape));
    keep_latest_shapes(queue, KEPT_SHAPES);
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
    if (shape->key) {
        g_hash_table_remove(queue->shapes, shape->key);
        g_bytes_unref(shape->key);
    }
    if (--shape->rival_group->shape_count == 0)
        drop_rival_group(queue, shape->rival_group);
    mould_release(shape->mould);
    free(shape);
}

const struct demand *shape_demand(const struct shape *shape)
{
    return shape->mould->demand;
}

struct holding queue_entry_holding(const struct queue_entry *entry, const struct seating *seating,
                                   int64_t now_ms)
{
    const struct demand *demand = shape_demand(entry->shape);
    return (struct holding){
        .id = entry->id,
        .terms = entry->terms,
        .window = demand->window,
        .seating = *seating,
        .licences = demand->licences,
        .licence_count = demand->licence_count,
        .end_ms = holding_end_ms(now_ms, demand->time_limit_s),
        .extent = extent_of_seating(seating),
        .tenure = {now_ms, now_ms, .limit_ms = holding_end_ms(now_ms, demand->time_limit_s)},
        .time = counted_time_from(now_ms, demand->time_limit_s),
    };
}

bool queue_sketch(const struct queue *queue, const struct shape *shape, struct seating *seating)
{
    const struct demand *demand = shape_demand(shape);
    return place(demand_relaxed(demand), queue->empty, queue->usable, seating);
}
