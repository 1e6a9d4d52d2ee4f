#include "sched/cast.h"

#include "base/macros.h"

struct follower {
    struct actor *actor;
    const struct prerequisite *prerequisite;
    struct follower *next;
};

void cast_init(struct cast *cast, struct queue *queue, struct arena *arena, int64_t now_ms)
{
    *cast = (struct cast){
        .queue = queue,
        .arena = arena,
        .actors = g_hash_table_new(NULL, NULL),
        .troupes = g_hash_table_new(NULL, NULL),
        .cues = g_array_new(false, false, sizeof(struct cue)),
        .now_ms = now_ms,
    };
}

static void dismiss_actor(UNUSED void *id, void *value, void *queue)
{
    struct actor *actor = value;
    if (queue_has(&actor->entry))
        queue_remove(queue, &actor->entry);
}

static void dismiss_troupe(UNUSED void *group, void *troupe, UNUSED void *context)
{
    g_queue_clear(&((struct troupe *)troupe)->throttled);
}

void cast_free(struct cast *cast)
{
    g_hash_table_foreach(cast->actors, dismiss_actor, cast->queue);
    g_hash_table_foreach(cast->troupes, dismiss_troupe, NULL);
    g_hash_table_destroy(cast->troupes);
    g_array_unref(cast->cues);
}

static struct cue *cue_at(const struct cast *cast, size_t position)
{
    return &g_array_index(cast->cues, struct cue, position);
}

static bool is_sooner(const struct cue *a, const struct cue *b)
{
    if (a->at_ms != b->at_ms || a->kind != b->kind || !a->actor)
        return a->at_ms != b->at_ms ? a->at_ms < b->at_ms : a->kind < b->kind;
    return a->actor->entry.id < b->actor->entry.id;
}

void cast_cue(struct cast *cast, struct cue cue)
{
    size_t at = cast->cues->len;
    g_array_append_val(cast->cues, cue);
    for (; at > 0 && is_sooner(&cue, cue_at(cast, (at - 1) / 2)); at = (at - 1) / 2)
        *cue_at(cast, at) = *cue_at(cast, (at - 1) / 2);
    *cue_at(cast, at) = cue;
}

int64_t cast_next_cue_ms(const struct cast *cast)
{
    return cast->cues->len > 0 ? cue_at(cast, 0)->at_ms : 0;
}

struct cue cast_take_cue(struct cast *cast)
{
    size_t count = cast->cues->len - 1;
    struct cue first = *cue_at(cast, 0);
    struct cue last = *cue_at(cast, count);
    size_t at = 0;
    for (size_t child = 1; child < count; at = child, child = 2 * at + 1) {
        child += child + 1 < count && is_sooner(cue_at(cast, child + 1), cue_at(cast, child));
        if (!is_sooner(cue_at(cast, child), &last))
            break;
        *cue_at(cast, at) = *cue_at(cast, child);
    }
    *cue_at(cast, at) = last;
    g_array_set_size(cast->cues, (guint)count);
    return first;
}

struct actor *cast_cancel_end(struct cast *cast, const struct holding *holding)
{
    struct cue *cue = cue_at(cast, 0);
    while (cue->holding != holding)
        cue++;
    cue->holding = NULL;
    return cue->actor;
}

struct actor *cast_add(struct cast *cast, uint64_t id, uint64_t group, size_t waiting,
                       size_t running)
{
    struct actor *actor = arena_alloc(cast->arena, sizeof *actor);
    *actor = (struct actor){.entry.id = id, .progress = {waiting, waiting + running}};
    g_hash_table_insert(cast->actors, GSIZE_TO_POINTER(id), actor);
    if (!group)
        return actor;
    actor->troupe = g_hash_table_lookup(cast->troupes, GSIZE_TO_POINTER(group));
    if (!actor->troupe) {
        actor->troupe = arena_copy(cast->arena, &(struct troupe){0}, sizeof(struct troupe));
        g_hash_table_insert(cast->troupes, GSIZE_TO_POINTER(group), actor->troupe);
    }
    actor->troupe->progress.unstarted += waiting;
    actor->troupe->progress.unfinished += waiting + running;
    actor->troupe->busy += running;
    return actor;
}

static bool is_throttled(const struct actor *actor)
{
    return actor->troupe && actor->prospect->throttle &&
           actor->troupe->busy >= actor->prospect->throttle;
}

static void enqueue(struct cast *cast, struct actor *actor)
{
    if (!actor->entry.since_ms)
        actor->entry.since_ms = cast->now_ms;
    actor->entry.more_tasks =
        actor->prospect->throttle ? 0 : (uint32_t)actor->progress.unstarted - 1;
    if (actor->prospect->throttle && actor->troupe)
        actor->entry.throttled_tasks = (uint32_t)LESSER(
            actor->progress.unstarted - 1, actor->prospect->throttle - actor->troupe->busy - 1);
    queue_add(cast->queue, &actor->entry);
    if (actor->troupe)
        actor->troupe->busy++;
}

void cast_ready(struct cast *cast, struct actor *actor)
{
    if (actor->dropped)
        return;
    if (actor->ready_ms > cast->now_ms)
        cast_cue(cast, (struct cue){actor->ready_ms, CUE_READY, actor});
    else if (is_throttled(actor))
        g_queue_push_tail(&actor->troupe->throttled, actor);
    else
        enqueue(cast, actor);
}

static struct progress_count *find_progress(const struct cast *cast,
                                            const struct prerequisite *prerequisite)
{
    void *id = GSIZE_TO_POINTER(prerequisite->id);
    if (prerequisite->whole_group) {
        struct troupe *troupe = g_hash_table_lookup(cast->troupes, id);
        return troupe ? &troupe->progress : NULL;
    }
    struct actor *actor = g_hash_table_lookup(cast->actors, id);
    return actor ? &actor->progress : NULL;
}

void cast_prepare(struct cast *cast, struct actor *actor)
{
    const struct prospect *prospect = actor->prospect;
    actor->ready_ms = prospect->not_before_ms;
    actor->unmet = LESSER(prospect->prerequisite_count, prospect->any ? 1 : SIZE_MAX);
    for (size_t i = 0; i < prospect->prerequisite_count; i++) {
        struct progress_count *progress = find_progress(cast, &prospect->prerequisites[i]);
        if (!progress)
            continue;
        struct follower follower = {actor, &prospect->prerequisites[i], progress->followers};
        progress->followers = arena_copy(cast->arena, &follower, sizeof follower);
    }
    if (prospect->not_after_ms)
        cast_cue(cast, (struct cue){prospect->not_after_ms, CUE_DEADLINE, actor});
    if (actor->unmet == 0 && actor->ready_ms < FOREVER_MS)
        cast_ready(cast, actor);
}

static void count_down(struct cast *cast, struct progress_count *progress, bool start)
{
    if (--*(start ? &progress->unstarted : &progress->unfinished) > 0)
        return;
    for (const struct follower *at = progress->followers; at; at = at->next) {
        struct actor *actor = at->actor;
        if (at->prerequisite->start != start || actor->unmet == 0)
            continue;
        actor->ready_ms = GREATER(actor->ready_ms, cast->now_ms + at->prerequisite->delay_ms);
        if (--actor->unmet == 0 && actor->ready_ms < FOREVER_MS)
            cast_ready(cast, actor);
    }
}

void cast_started(struct cast *cast, struct actor *actor)
{
    queue_remove(cast->queue, &actor->entry);
    count_down(cast, &actor->progress, true);
    if (actor->troupe)
        count_down(cast, &actor->troupe->progress, true);
    if (actor->progress.unstarted == 0)
        return;
    if (is_throttled(actor))
        g_queue_push_head(&actor->troupe->throttled, actor);
    else
        enqueue(cast, actor);
}

static void open_throttle(struct cast *cast, struct troupe *troupe)
{
    troupe->busy--;
    while (troupe->throttled.head && !is_throttled(troupe->throttled.head->data))
        cast_ready(cast, g_queue_pop_head(&troupe->throttled));
}

void cast_ended(struct cast *cast, struct actor *actor)
{
    count_down(cast, &actor->progress, false);
    if (!actor->troupe)
        return;
    count_down(cast, &actor->troupe->progress, false);
    open_throttle(cast, actor->troupe);
}

void cast_drop(struct cast *cast, struct actor *actor)
{
    actor->dropped = true;
    if (!queue_has(&actor->entry))
        return;
    queue_remove(cast->queue, &actor->entry);
    if (actor->troupe)
        open_throttle(cast, actor->troupe);
}
