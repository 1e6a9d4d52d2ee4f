#include "stage.h"

#include "model/wire.h"
#include "sched/claims/claims.h"

struct stage *stage_new(const char *site_text, enum site_policy policy)
{
    struct stage *stage = xcalloc(1, sizeof *stage);
    assert_succeeds(site_parse("site", site_text, strlen(site_text), &stage->site, &err));
    stage->site->policy = policy;
    stage->pool = pool_new(stage->site);
    stage->queue = queue_new(stage->pool);
    stage->now_ms = STAGE_START_MS;
    stage->players = g_ptr_array_new_with_free_func(free);
    stage->running = g_ptr_array_new();
    queue_set_time(stage->queue, stage->now_ms);
    for (size_t n = 0; n < stage->site->node_count; n++)
        queue_set_usable(stage->queue, n, true);
    for (struct user *user = stage->users; user < stage->users + STAGE_USERS; user++)
        user->terms = (struct terms){&user->claimant, .charges = user->charges};
    return stage;
}

void stage_free(struct stage *stage)
{
    for (guint i = 0; i < stage->players->len; i++) {
        struct player *player = stage->players->pdata[i];
        if (queue_has(&player->entry))
            queue_remove(stage->queue, &player->entry);
        if (player->holding)
            queue_let_go(stage->queue, player->holding);
        queue_release_shape(stage->queue, player->entry.shape);
    }
    g_ptr_array_unref(stage->players);
    g_ptr_array_unref(stage->running);
    queue_free(stage->queue);
    pool_free(stage->pool);
    site_free(stage->site);
    free(stage);
}

struct counter *stage_limit(struct stage *stage, uint32_t user, enum measure measure,
                            enum counter_basis basis, int64_t cap)
{
    struct user *limited = &stage->users[user];
    size_t at = limited->terms.charge_count++;
    limited->counters[at] = (struct counter){.measure = measure, .basis = basis, .cap = cap};
    limited->charges[at].counter = &limited->counters[at];
    return &limited->counters[at];
}

static char *or_empty(char *text)
{
    return text ? text : "";
}

static Chunk *chunk_of(struct wish wish, struct arena *arena)
{
    Chunk *chunk = wire_new(arena, &chunk__descriptor);
    chunk->min_nodes = chunk->max_nodes = wish.nodes;
    chunk->tasks = wish.tasks;
    chunk->tasks_per_node = wish.per_node;
    chunk->cpus_per_task = wish.cpus;
    chunk->cpus_per_gpu = wish.cpus_per_gpu;
    chunk->tasks_per_gpu = wish.tasks_per_gpu;
    chunk->memory_mib = wish.memory_mib + wish.per_cpu_mib + wish.per_gpu_mib;
    if (wish.memory_mib)
        chunk->memory_basis = MEMORY_BASIS__PER_NODE;
    else if (chunk->memory_mib)
        chunk->memory_basis = wish.per_cpu_mib ? MEMORY_BASIS__PER_CPU : MEMORY_BASIS__PER_GPU;
    chunk->tmp_mib = wish.tmp_mib;
    chunk->one_thread_per_core = wish.whole_cores;
    chunk->constraint = or_empty(wish.constraint);
    if (wish.gpus) {
        ARENA_PUSH(arena, chunk->gres, chunk->n_gres, wire_new(arena, &gres__descriptor));
        chunk->gres[0]->name = GRES_GPU;
        chunk->gres[0]->type = or_empty(wish.type);
        chunk->gres[0]->count = wish.gpus;
        chunk->gres[0]->basis = wish.basis;
    }
    return chunk;
}

static Resources *resources_of(struct wish wish, struct arena *arena)
{
    Resources *resources = wire_new(arena, &resources__descriptor);
    ARENA_PUSH(arena, resources->chunks, resources->n_chunks, chunk_of(wish, arena));
    ARENA_PUSH(arena, resources->partitions, resources->n_partitions,
               wish.partition ? wish.partition : "main");
    resources->required_nodes = or_empty(wish.on);
    resources->excluded_nodes = or_empty(wish.off);
    resources->exclusive = wish.exclusive;
    if (wish.licences) {
        ARENA_PUSH(arena, resources->licences, resources->n_licences,
                   wire_new(arena, &licence__descriptor));
        resources->licences[0]->name = "solver";
        resources->licences[0]->count = wish.licences;
    }
    return resources;
}

enum err_code stage_try(struct stage *stage, struct wish wish, struct err *err)
{
    wish.limit_s = wish.limit_s ? wish.limit_s : 60;
    if (!stage->has_default_memory && wish.per_cpu_mib + wish.per_gpu_mib == 0)
        wish.memory_mib = GREATER(wish.memory_mib, 1);
    AUTO_ARENA struct arena arena = {0};
    Resources *resources = resources_of(wish, &arena);
    TRY(gpus_settle(resources->chunks[0], &arena, err));
    struct shape *shape = NULL;
    TRY(queue_get_shape(stage->queue, resources, wish.limit_s, &shape, err));
    struct player *player = xmalloc(sizeof *player);
    uint64_t id = stage->players->len + 1;
    *player = (struct player){{shape, &stage->users[wish.user].terms, id, id, 0,
                               (uint32_t)(QUEUE_USUAL_PRIORITY - wish.nice), stage->now_ms},
                              wish};
    g_ptr_array_add(stage->players, player);
    queue_add(stage->queue, &player->entry);
    return ERR_NONE;
}

struct player *stage_submit(struct stage *stage, struct wish wish)
{
    struct err err;
    return stage_try(stage, wish, &err) ? NULL : stage->players->pdata[stage->players->len - 1];
}

struct player *stage_start_next(struct stage *stage)
{
    AUTO_FREE struct bitmap *none = bitmap_new(stage->site->node_count);
    AUTO_SEATING struct seating seating = {0};
    queue_begin_slice(stage->queue);
    struct player *player = (struct player *)queue_next(stage->queue, none, &seating);
    if (!player)
        return NULL;
    struct holding holding = queue_entry_holding(&player->entry, &seating, stage->now_ms);
    queue_remove(stage->queue, &player->entry);
    player->holding = queue_hold(stage->queue, &holding);
    player->start_ms = stage->now_ms;
    player->end_ms =
        stage->now_ms + (player->wish.run_s ? player->wish.run_s : player->wish.limit_s) * 1000;
    g_ptr_array_add(stage->running, player);
    if (stage->after_start)
        stage->after_start(stage, player);
    return player;
}

void stage_start_all(struct stage *stage)
{
    while (stage_start_next(stage) ||
           (!queue_is_resting(stage->queue) &&
            (queue_is_interrupted(stage->queue) || !queue_is_settled(stage->queue))))
        continue;
}

void stage_end(struct stage *stage, struct player *player)
{
    g_ptr_array_remove_fast(stage->running, player);
    queue_learn(stage->queue, player->entry.terms->claimant, player->wish.limit_s,
                (player->end_ms - player->start_ms) / 1000);
    queue_let_go(stage->queue, g_steal_pointer(&player->holding));
}

/* Of those that end first, the oldest. */
static struct player *next_to_end(const struct stage *stage)
{
    struct player *first = NULL;
    for (guint i = 0; i < stage->running->len; i++) {
        struct player *player = stage->running->pdata[i];
        if (!first || player->end_ms < first->end_ms ||
            (player->end_ms == first->end_ms && player->entry.id < first->entry.id))
            first = player;
    }
    return first;
}

static void end_due(struct stage *stage)
{
    for (struct player *player = NULL;
         (player = next_to_end(stage)) && player->end_ms <= stage->now_ms;)
        stage_end(stage, player);
}

void stage_pass_s(struct stage *stage, int64_t seconds)
{
    int64_t until_ms = stage->now_ms + seconds * 1000;
    stage_start_all(stage);
    while (stage->now_ms < until_ms) {
        const struct player *ending = next_to_end(stage);
        int64_t wake_ms = queue_next_wake_ms(stage->queue);
        assert_true(!wake_ms || wake_ms > stage->now_ms);
        stage->now_ms = LESSER(ending ? ending->end_ms : until_ms, until_ms);
        stage->now_ms = wake_ms ? LESSER(wake_ms, stage->now_ms) : stage->now_ms;
        queue_set_time(stage->queue, stage->now_ms);
        end_due(stage);
        stage_start_all(stage);
    }
}

void stage_assert_sums(const struct stage *stage)
{
    struct pool *left = pool_new(stage->site);
    for (guint i = 0; i < stage->running->len; i++) {
        const struct player *player = stage->running->pdata[i];
        if (player->wish.licences)
            assert_true((left->licences[0] -= player->wish.licences) >= 0);
        for (size_t s = 0; s < player->holding->seating.count; s++) {
            const struct seat *seat = &player->holding->seating.seats[s];
            assert_true(amount_covers(left->free[seat->node], seat->amount));
            left->free[seat->node] = amount_less(left->free[seat->node], seat->amount);
        }
    }
    assert_memory_equal(left->free, stage->pool->free,
                        stage->site->node_count * sizeof *left->free);
    pool_free(left);
}

int64_t stage_started_s(const struct player *player)
{
    return player->start_ms ? (player->start_ms - STAGE_START_MS) / 1000 : -1;
}

bool stage_cause(struct stage *stage, const struct player *player, enum cause_kind kind,
                 struct cause *cause)
{
    struct causes causes = causes_find(stage->queue, &player->entry);
    size_t at = 0;
    while (at < causes.count && causes.items[at].kind != kind)
        at++;
    if (cause && at < causes.count)
        *cause = causes.items[at];
    free(causes.items);
    return at < causes.count;
}

int64_t stage_reserved_ms(struct stage *stage, const struct player *player)
{
    struct causes causes = causes_find(stage->queue, &player->entry);
    free(causes.items);
    return causes.reserved_ms;
}
