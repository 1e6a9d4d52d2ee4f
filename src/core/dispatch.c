#include "core/dispatch.h"

#include "core/jobs.h"
#include "core/lifecycle.h"
#include "core/review.h"
#include "core/watch.h"
#include "model/job.h"
#include "sched/forecast.h"

/* A forecast holds up the event loop, so it looks only this far: starts, times nodes. */
enum {
    MOST_FORECAST_WORK = 200000
};

static struct job *job_of_entry(struct queue_entry *entry)
{
    return (struct job *)((char *)entry - offsetof(struct job, entry));
}

/* Whether its CPUs are free. If not, its nodes are kept back until they are. */
static bool claim_cpus(const struct core *core, const Placement *placement,
                       struct bitmap *kept_back)
{
    bool all_free = true;
    AUTO_FREE struct bitmap *nodes = bitmap_new(core->site->node_count);
    for (size_t i = 0; i < placement->n_shares; i++) {
        size_t node = site_find_node(core->site, placement->shares[i]->node);
        if (node == SITE_NOT_FOUND)
            continue;
        bitmap_set(nodes, node, true);
        int64_t wanted = LESSER(placement->shares[i]->cpus, core->site->nodes[node].cpus);
        all_free = all_free && core->pool->free[node].cpus >= wanted;
    }
    if (!all_free)
        bitmap_add(kept_back, nodes);
    return all_free;
}

static void start_first_task(struct core *core, struct job *job, const struct seating *seating)
{
    if (job->member) {
        uint32_t task = job->member->tasks.runs->first;
        struct index_run run = {task, task, 1};
        job = job_split(core, job, &(struct indexset){&run, 1});
    }
    lifecycle_start(core, job, seating);
    watches_settle(core->watches, core);
}

bool dispatch(struct core *core, size_t most)
{
    AUTO_FREE struct bitmap *kept_back = bitmap_new(core->site->node_count);
    for (guint i = 0; i < core->resuming->len;) {
        struct job *job = core->resuming->pdata[i];
        if (claim_cpus(core, job->record.placement, kept_back))
            lifecycle_resume(core, job);
        else
            i++;
    }
    if (core->alarm.code)
        return false;
    AUTO_SEATING struct seating seating = {0};
    for (size_t started = 0; started < most; started++) {
        struct queue_entry *entry = queue_next(core->queue, kept_back, &seating);
        if (!entry)
            return false;
        start_first_task(core, job_of_entry(entry), &seating);
    }
    return true;
}

static void foresee_licences(const struct core *core, const Job *record, struct forecast *forecast)
{
    const Resources *resources = record->request->resources;
    for (size_t i = 0; i < resources->n_licences; i++) {
        struct demand_licence held = {site_find_licence(core->site, resources->licences[i]->name),
                                      resources->licences[i]->count};
        if (held.position != SITE_NOT_FOUND)
            forecast_release_licence(forecast, held, job_expected_end_ms(record, core->now_ms));
    }
}

static void foresee_releases(const struct core *core, struct forecast *forecast)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (size_t node = 0; node < core->site->node_count; node++) {
        for (guint i = 0; i < core->nodes[node].jobs->len; i++) {
            const struct job *job = core->nodes[node].jobs->pdata[i];
            const Share *share =
                job->record.placement->shares[job_position_on(job, &core->nodes[node])];
            forecast_release(forecast, node, job_held(job, share),
                             job_expected_end_ms(&job->record, core->now_ms));
            if (job->record.request->resources->n_licences && g_hash_table_add(seen, (void *)job))
                foresee_licences(core, &job->record, forecast);
        }
    }
}

static int compare_entries(const void *a, const void *b)
{
    return queue_entry_compare(*(struct queue_entry *const *)a, *(struct queue_entry *const *)b);
}

static void foresee_rivals(const struct core *core, struct forecast *forecast,
                           const struct queue_entry *own)
{
    AUTO_SEATING struct seating seating = {0};
    size_t starts_left = MOST_FORECAST_WORK / core->site->node_count + 1;
    g_autoptr(GPtrArray) entries = queue_entries(core->queue);
    g_ptr_array_sort(entries, compare_entries);
    for (guint i = 0; i < entries->len && starts_left > 0; i++) {
        const struct job *rival = job_of_entry(entries->pdata[i]);
        const struct demand *demand = shape_demand(rival->entry.shape);
        if (queue_entry_compare(&rival->entry, own) > 0)
            return;
        if (!bitmap_overlaps(demand->reach, shape_demand(own->shape)->reach) &&
            !(demand->licence_count && shape_demand(own->shape)->licence_count))
            continue;
        size_t copies = rival->member ? indexset_count(&rival->member->tasks) : 1;
        if (rival->member && rival->member->part.throttle)
            copies = LESSER(copies, rival->member->part.throttle);
        for (; copies > 0 && starts_left > 0; copies--, starts_left--)
            forecast_start(forecast, demand, 0, &seating);
    }
}

enum err_code dispatch_forecast(struct core *core, const JobRequest *request, struct shape *shape,
                                struct arena *arena, Submitted *forecast, struct err *err)
{
    struct queue_entry own = {shape, .priority = review_priority(request),
                              .serial = core->next_job_id};
    struct forecast *future =
        forecast_new(core->pool, queue_usable_nodes(core->queue), core->now_ms);
    foresee_releases(core, future);
    foresee_rivals(core, future, &own);
    AUTO_SEATING struct seating seating = {0};
    forecast->start_ms = forecast_start(future, shape_demand(shape), request->begin_ms, &seating);
    forecast_free(future);
    if (!forecast->start_ms)
        return err_set(err, ERR_NODE_STATE,
                       "it would wait for nodes that are drained, down or not responding");
    forecast->placement = lifecycle_placement(core, &seating, arena);
    return ERR_NONE;
}
