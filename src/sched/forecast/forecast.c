/* Runs a queue of its own forward from a snapshot, and notes when each job starts. See snapshot.h.
 */
#include "base/alloc.h"
#include "base/time_units.h"
#include "model/job.h"
#include "sched/claims/claims.h"
#include "sched/claims/steering.h"
#include "sched/forecast/forecast_jobs.h"
#include "sched/queue/charges.h"
#include "sched/queue/work.h"

#define MOST_WORK INT64_C(2000000000)

enum {
    WORK_OF_A_STEP = 500,
    WORK_TO_ADD_FORECAST_JOB = 400,
    /* After an instant that cost so much, the clock skips ahead, and ends are taken together. */
    WORK_OF_A_DEAR_INSTANT = 5000000,
    LEAST_SKIP_MS = 60000,
    SKIP_DIVISOR = 16, /* of the time so far */
    /* Windows may repeat for ever, with a job that fits between none of them. */
    MOST_IDLE_WAKES = 2000,
};

struct forecast {
    struct arena arena;
    GHashTable *by_id; /* its jobs */
    int64_t horizon_ms;
};

/* A job that was preempted, and is taken to go on, or begin again, where it was. */
struct preempted {
    struct forecast_job *job;
    struct holding *holding; /* a copy, as it was */
    struct holding *paused;  /* the queue's, while it is suspended; else NULL */
    int64_t left_ms;
};

struct run {
    struct forecast *forecast;
    const struct snapshot *snapshot;
    struct queue *queue;
    struct forecast_jobs jobs;
    struct terms_copier copier;
    GHashTable *shapes; /* by mould */
    GArray *preempted;
    const struct forecast_job *sought; /* in a what-if */
    size_t unknown;                    /* how many starts are yet to be found */
    size_t idle_wakes;
    int64_t work;
    int64_t work_before_instant; /* the queue's */
    int64_t most_work;
    int64_t until_ms;
    bool outlived_unlimited;
};

static void hold(struct run *run, struct forecast_job *job, const struct holding *holding)
{
    int64_t now_ms = run->jobs.now_ms;
    int64_t end_ms = holding->end_ms;
    if (end_ms >= FOREVER_MS)
        end_ms = GREATER(end_ms - FOREVER_MS, run->snapshot->now_ms) + YEAR_MS;
    forecast_jobs_add_event(&run->jobs,
                            (struct forecast_event){GREATER(end_ms, now_ms), FORECAST_END, job,
                                                    queue_hold(run->queue, holding)});
}

static void add_holding(struct run *run, struct holding holding)
{
    void *group = g_hash_table_lookup(run->snapshot->holding_groups, GSIZE_TO_POINTER(holding.id));
    holding.terms = copy_terms(&run->copier, holding.terms);
    hold(run, forecast_jobs_add(&run->jobs, holding.id, GPOINTER_TO_SIZE(group), 0, 1), &holding);
}

static struct forecast_job *add_prospect(struct run *run, const struct frozen_prospect *frozen)
{
    const struct prospect *prospect = &frozen->prospect;
    struct shape *shape = g_hash_table_lookup(run->shapes, frozen->mould);
    if (!shape) {
        shape = shape_new(run->queue, mould_share(frozen->mould));
        g_hash_table_insert(run->shapes, frozen->mould, shape);
    }
    struct forecast_job *job =
        forecast_jobs_add(&run->jobs, prospect->entry.id, prospect->group, prospect->copies, 0);
    job->prospect = prospect;
    job->entry = prospect->entry;
    job->entry.shape = shape;
    job->entry.terms = copy_terms(&run->copier, prospect->entry.terms);
    run->unknown++;
    return job;
}

/* `supposed` may be NULL. */
static void fill_queue(struct run *run, const struct frozen_prospect *supposed)
{
    const struct snapshot *snapshot = run->snapshot;
    queue_set_time(run->queue, snapshot->now_ms);
    queue_set_windows(run->queue, snapshot->windows);
    for (size_t i = 0; i < snapshot->site->condo_count; i++)
        run->queue->traffic[i] =
            (struct traffic){snapshot->traffic[i].started_cpus, snapshot->traffic[i].at_ms,
                             .record = snapshot->traffic[i].record};
    bitmap_assign(run->queue->usable, snapshot->usable);
    if (snapshot->mounts) {
        pool_assign_mounts(run->queue->pool, snapshot->mounts);
        pool_assign_mounts(run->queue->empty, snapshot->mounts);
    }
    for (guint i = 0; i < snapshot->holdings->len; i++)
        add_holding(run, *(const struct holding *)snapshot->holdings->pdata[i]);

    g_autoptr(GPtrArray) waiting = g_ptr_array_new();
    for (guint i = 0; i < snapshot->prospects->len; i++) {
        const struct frozen_prospect *frozen =
            &g_array_index(snapshot->prospects, struct frozen_prospect, i);
        if (!supposed || frozen->prospect.entry.id != supposed->prospect.entry.id)
            g_ptr_array_add(waiting, add_prospect(run, frozen));
    }
    if (supposed) {
        run->sought = add_prospect(run, supposed);
        g_ptr_array_add(waiting, (void *)run->sought);
    }
    for (guint i = 0; i < waiting->len; i++)
        forecast_jobs_prepare(&run->jobs, waiting->pdata[i]);
    for (guint i = 0; i < run->copier.budgets->len; i++) {
        struct counter *budget = run->copier.budgets->pdata[i];
        forecast_jobs_add_event(
            &run->jobs,
            (struct forecast_event){budget->renews_ms, FORECAST_RENEWAL, .budget = budget});
    }
}

static void start(struct run *run, struct forecast_job *job, const struct seating *seating)
{
    int64_t now_ms = run->jobs.now_ms;
    if (!job->estimate.start_ms) {
        job->estimate = (struct estimate){now_ms, *seating, run->outlived_unlimited};
        job->estimate.seating.seats = arena_copy(&run->forecast->arena, seating->seats,
                                                 seating->count * sizeof *seating->seats);
        job->estimate.seating.pieces =
            seating->piece_count ? arena_copy(&run->forecast->arena, seating->pieces,
                                              seating->piece_count * sizeof *seating->pieces)
                                 : NULL;
        run->unknown = job == run->sought ? 0 : run->unknown - 1;
    }
    forecast_jobs_started(&run->jobs, job);
    struct holding holding = queue_entry_holding(&job->entry, seating, now_ms);
    hold(run, job, &holding);
    run->idle_wakes = 0;
    run->work += WORK_TO_MOVE_LANE;
}

static void end(struct run *run, struct forecast_job *job, struct holding *holding)
{
    const struct terms *terms = holding->terms;
    for (size_t i = 0; i < terms->charge_count; i++) {
        struct counter *counter = terms->charges[i].counter;
        if (counter->basis == COUNTER_BUDGET &&
            charge_applies(&terms->charges[i], holding->seating.partition))
            counter->spent += counter_cost(counter, &holding->extent, holding->time.limit_s);
    }
    int64_t limit_s = holding->end_ms >= FOREVER_MS ? TIME_UNLIMITED : holding->time.limit_s;
    run->outlived_unlimited |= limit_s == TIME_UNLIMITED;
    queue_learn(run->queue, terms->claimant, limit_s, holding->time.limit_s);
    queue_let_go(run->queue, holding);
    forecast_jobs_ended(&run->jobs, job);
}

static void follow_event(struct run *run, struct forecast_event event)
{
    if (event.kind == FORECAST_END) {
        if (event.holding)
            end(run, event.job, event.holding);
    } else if (event.kind == FORECAST_READY) {
        forecast_jobs_ready(&run->jobs, event.job);
    } else if (event.kind == FORECAST_DEADLINE) {
        forecast_jobs_drop(&run->jobs, event.job);
    } else {
        event.budget->spent = 0;
        queue_judge_afresh(run->queue);
    }
}

static struct holding *hold_paused(struct run *run, const struct holding *holding)
{
    AUTO_FREE struct holding *paused = holding_copy(holding);
    for (size_t i = 0; i < paused->seating.count; i++)
        paused->seating.seats[i].amount.cpus = 0;
    paused->end_ms = holding_end_ms(holding->tenure.start_ms, TIME_UNLIMITED);
    paused->tenure = (struct tenure){holding->tenure.start_ms, holding->tenure.clock_ms,
                                     run->jobs.now_ms, .runs_once = holding->tenure.runs_once};
    return queue_hold(run->queue, paused);
}

/* Takes a holding that is about to go off the preempted, or else off the events. */
static struct preempted recall(struct run *run, const struct holding *holding)
{
    for (guint i = 0; i < run->preempted->len; i++) {
        struct preempted victim = g_array_index(run->preempted, struct preempted, i);
        if (victim.paused == holding) {
            g_array_remove_index(run->preempted, i);
            return victim;
        }
    }
    return (struct preempted){forecast_jobs_cancel_end(&run->jobs, holding), holding_copy(holding)};
}

static void oust(struct run *run, const struct move *move)
{
    struct preempted victim = recall(run, move->holding);
    const struct holding *was = victim.holding;
    bool is_over = move->runs_out || was->tenure.notice == NOTICE_STOPPING;
    queue_let_go(run->queue, move->holding);
    run->work += run->jobs.events->len;
    if (is_over || (!move->pauses &&
                    (was->tenure.runs_once || move->rule->mode == PREEMPT_MODE__PREEMPT_CANCEL))) {
        forecast_jobs_ended(&run->jobs, victim.job);
        free(victim.holding);
        return;
    }
    victim.paused = move->pauses ? hold_paused(run, was) : NULL;
    victim.left_ms = was->end_ms >= FOREVER_MS ? FOREVER_MS
                     : move->pauses            ? was->end_ms - run->jobs.now_ms
                                               : was->time.limit_s * 1000;
    g_array_append_val(run->preempted, victim);
}

static void make_move(struct run *run, const struct move *move)
{
    if (move->kind == MOVE_OUST)
        oust(run, move);
    else if (move->kind == MOVE_WARN)
        queue_warn(run->queue, move->holding, move->pauses ? NOTICE_TO_PAUSE : NOTICE_TO_LEAVE,
                   move->due_ms);
    else if (move->kind == MOVE_REPRIEVE)
        queue_warn(run->queue, move->holding, NOTICE_NONE, 0);
    else if (queue_has(move->entry))
        start(run, (struct forecast_job *)move->entry, &move->seating);
}

static bool has_room_again(const struct run *run, const struct preempted *victim)
{
    for (size_t i = 0; i < victim->holding->seating.count; i++) {
        const struct seat *seat = &victim->holding->seating.seats[i];
        struct amount room = queue_unclaimed(run->queue, seat->node);
        if (victim->paused ? room.cpus < seat->amount.cpus : !amount_covers(room, seat->amount))
            return false;
    }
    return true;
}

static void bring_back_preempted(struct run *run)
{
    int64_t now_ms = run->jobs.now_ms;
    run->work += (int64_t)run->preempted->len * WORK_TO_JUDGE_NODE;
    for (guint i = 0; i < run->preempted->len;) {
        struct preempted victim = g_array_index(run->preempted, struct preempted, i);
        if (!has_room_again(run, &victim)) {
            i++;
            continue;
        }
        g_array_remove_index(run->preempted, i);
        struct holding *holding = victim.holding;
        struct tenure was = victim.paused ? victim.paused->tenure : (struct tenure){now_ms, 0};
        if (victim.paused)
            queue_let_go(run->queue, victim.paused);
        holding->end_ms = now_ms + victim.left_ms;
        holding->tenure = (struct tenure){was.start_ms, now_ms - (was.paused_ms - was.clock_ms),
                                          .limit_ms = holding->end_ms, .runs_once = was.runs_once};
        hold(run, victim.job, holding);
        free(holding);
    }
}

/* Whether there was any. */
static bool make_moves(struct run *run)
{
    const struct move *move = queue_next_move(run->queue);
    bool any = move != NULL;
    for (; move; move = queue_has_moves_in_hand(run->queue) ? queue_next_move(run->queue) : NULL)
        make_move(run, move);
    return any;
}

static int64_t work_done(const struct run *run)
{
    return run->work + run->queue->counts.work;
}

static bool has_work_left(struct run *run)
{
    run->work += WORK_OF_A_STEP;
    if (work_done(run) > run->most_work || run->jobs.now_ms > run->until_ms)
        run->forecast->horizon_ms = run->jobs.now_ms;
    return run->unknown > 0 && !run->forecast->horizon_ms;
}

/* 0 if nothing more will happen. */
static int64_t next_instant_ms(struct run *run)
{
    int64_t now_ms = run->jobs.now_ms;
    int64_t next_ms =
        sooner_ms(forecast_jobs_next_event_ms(&run->jobs), queue_next_wake_ms(run->queue));
    bool was_dear = run->queue->counts.work - run->work_before_instant > WORK_OF_A_DEAR_INSTANT;
    run->work_before_instant = run->queue->counts.work;
    if (!next_ms || !was_dear || !run->snapshot->pace.long_work)
        return next_ms;
    int64_t skip_ms = GREATER((now_ms - run->snapshot->now_ms) / SKIP_DIVISOR, LEAST_SKIP_MS);
    return GREATER(next_ms, now_ms + skip_ms);
}

static void play(struct run *run)
{
    struct forecast_jobs *jobs = &run->jobs;
    AUTO_FREE struct bitmap *no_nodes = bitmap_new(run->snapshot->site->node_count);
    AUTO_SEATING struct seating seating = {0};
    while (has_work_left(run)) {
        queue_begin_slice(run->queue);
        while (forecast_jobs_next_event_ms(jobs) &&
               forecast_jobs_next_event_ms(jobs) <= jobs->now_ms)
            follow_event(run, forecast_jobs_take_event(jobs));
        if (make_moves(run) || queue_is_interrupted(run->queue))
            continue;
        if (!queue_presses_on(run->queue))
            bring_back_preempted(run);
        struct queue_entry *entry = queue_next(run->queue, no_nodes, &seating);
        if (entry) {
            start(run, (struct forecast_job *)entry, &seating);
            continue;
        }
        if (make_moves(run) || queue_is_interrupted(run->queue) || !queue_is_settled(run->queue))
            continue;
        run->idle_wakes += !forecast_jobs_next_event_ms(jobs);
        jobs->now_ms = next_instant_ms(run);
        if (!jobs->now_ms || run->idle_wakes > MOST_IDLE_WAKES)
            return;
        queue_set_time(run->queue, jobs->now_ms);
    }
}

static void release_shape(UNUSED void *mould, void *shape, void *queue)
{
    queue_release_shape(queue, shape);
}

static void empty_queue(struct run *run)
{
    forecast_jobs_free(&run->jobs);
    for (guint i = 0; i < run->preempted->len; i++)
        free(g_array_index(run->preempted, struct preempted, i).holding);
    g_array_unref(run->preempted);
    while (run->queue->holdings.count > 0)
        queue_let_go(run->queue,
                     timeline_next(&run->queue->holdings, &(struct timeline_walk){0})->holding);
    g_hash_table_foreach(run->shapes, release_shape, run->queue);
    g_hash_table_destroy(run->shapes);
    queue_free(run->queue);
    terms_copier_free(&run->copier);
}

int64_t forecast_least_work(size_t jobs)
{
    return (int64_t)jobs * WORK_TO_ADD_FORECAST_JOB;
}

struct forecast *forecast_run(const struct snapshot *snapshot)
{
    return forecast_run_within(snapshot, INT64_MAX, &(int64_t){MOST_WORK});
}

struct forecast *forecast_run_within(const struct snapshot *snapshot, int64_t until_ms,
                                     int64_t *work)
{
    const struct snapshot *base = snapshot->base ? snapshot->base : snapshot;
    struct forecast *forecast = xcalloc(1, sizeof *forecast);
    struct pool *pool = pool_new(base->site);
    struct run run = {forecast, base, queue_new(pool), .shapes = g_hash_table_new(NULL, NULL)};
    run.preempted = g_array_new(false, false, sizeof(struct preempted));
    run.most_work = *work;
    run.until_ms = until_ms;
    run.work = forecast_least_work(base->prospects->len + base->holdings->len);
    queue_set_pace(run.queue, base->pace);
    terms_copier_init(&run.copier, NULL);
    forecast_jobs_init(&run.jobs, run.queue, &forecast->arena, base->now_ms);
    forecast->by_id = run.jobs.by_id;
    fill_queue(&run, snapshot->base ? &g_array_index(snapshot->prospects, struct frozen_prospect, 0)
                                    : NULL);
    play(&run);
    *work -= work_done(&run);
    empty_queue(&run);
    pool_free(pool);
    return forecast;
}

void forecast_free(struct forecast *forecast)
{
    if (!forecast)
        return;
    g_hash_table_destroy(forecast->by_id);
    arena_free(&forecast->arena);
    free(forecast);
}

const struct estimate *forecast_find(const struct forecast *forecast, uint64_t id)
{
    const struct forecast_job *job = g_hash_table_lookup(forecast->by_id, GSIZE_TO_POINTER(id));
    return job && job->estimate.start_ms ? &job->estimate : NULL;
}

int64_t forecast_horizon_ms(const struct forecast *forecast)
{
    return forecast->horizon_ms;
}
