#include "demo/history.h"

#include <glib.h>
#include <math.h>

#include "base/clock.h"
#include "base/hostlist.h"
#include "base/nobody.h"
#include "base/time_units.h"
#include "demo/trades.h"
#include "model/past.h"
#include "model/wire.h"
#include "net/past_jobs.h"

#define PAST_MS (14.0 * DAY_MS)

struct history {
    const struct site *site;
    int64_t now_ms;
    uint64_t last_id;
    ImportHistory batch;
    struct arena arena;
};

static enum err_code send_batch(struct history *history, struct err *err)
{
    const HistoryImported *done = NULL;
    TRY(past_jobs_send(&history->batch, &history->arena, &done, err));
    arena_free(&history->arena);
    history->batch.jobs = NULL;
    history->batch.n_jobs = 0;
    return ERR_NONE;
}

static double exponential(double mean)
{
    return -mean * log(1 - g_random_double());
}

/* From 0 to 1, by the hour and the day. */
static double demand_at(int64_t at_ms)
{
    double days = (double)at_ms / DAY_MS;
    return 0.5 + 0.2 * sin(2 * M_PI * days) + 0.3 * sin(2 * M_PI * days / 7);
}

static PastJob *invent_job(struct history *history, size_t first, uint32_t count, int64_t free_ms)
{
    const struct site_node *node = &history->site->nodes[first];
    const struct trade *trade = trade_pick();
    double demand = demand_at(free_ms);
    PastJob *job = wire_new(&history->arena, &past_job__descriptor);
    job->id = ++history->last_id;
    job->owner = wire_new(&history->arena, &owner__descriptor);
    /* Not that of a real user, who would be shown these jobs as their own. */
    job->owner->uid = job->owner->gid = NOBODY_ID;
    job->owner->group_name = job->account = (char *)trade->field;
    job->owner->user_name =
        arena_printf(&history->arena, "%s%d", trade->field, g_random_int_range(1, 4));
    job->name = (char *)trade->task;
    job->partition = (char *)trade_find_partition(history->site, first)->name;
    job->exit_status = g_random_int_range(0, 15) == 0;
    job->state = job->exit_status ? JOB_STATE__FAILED : JOB_STATE__COMPLETED;
    job->start_ms = free_ms + (int64_t)exponential(4.0 * HOUR_MS * (1 - demand) * (1 - demand));
    job->run_ms = 60000 + (int64_t)exponential(8.0 * HOUR_MS);
    job->end_ms = LESSER(job->start_ms + job->run_ms, history->now_ms);
    job->run_ms = job->end_ms - job->start_ms;
    job->submit_ms = job->eligible_ms = job->start_ms - (int64_t)exponential(HOUR_MS * demand);
    job->time_limit_s = (job->run_ms / HOUR_MS + 2) * HOUR_S;
    job->cpus = count * node->cpus;
    job->memory_mib = count * node->memory_mib;
    job->gpus = count * (uint32_t)node->hardware->n_gpus;
    return job;
}

/* With one job after another. */
static enum err_code fill_nodes(struct history *history, size_t first, uint32_t count,
                                struct err *err)
{
    AUTO_STRLIST struct strlist names = {0};
    AUTO_BUF struct buf nodes = {0};
    for (size_t i = first; i < first + count; i++)
        strlist_add(&names, history->site->nodes[i].name);
    hostlist_format(&nodes, names.items, names.count);
    for (int64_t free_ms = history->now_ms - (int64_t)PAST_MS;;) {
        PastJob *job = invent_job(history, first, count, free_ms);
        if (job->run_ms <= 0)
            return ERR_NONE;
        job->nodes = arena_strdup(&history->arena, buf_text(&nodes));
        free_ms = job->end_ms;
        ARENA_PUSH(&history->arena, history->batch.jobs, history->batch.n_jobs, job);
        if (history->batch.n_jobs == PAST_MOST_JOBS / 2)
            TRY(send_batch(history, err));
    }
}

static uint32_t pick_alike_count(const struct site *site, size_t first)
{
    const struct site_node *node = &site->nodes[first];
    uint32_t most = LESSER(trade_pick_node_count(site, node), PAST_MOST_NODES / PAST_MOST_JOBS);
    uint32_t count = 1;
    while (count < most && first + count < site->node_count &&
           node[count].hardware == node->hardware && node[count].island == node->island)
        count++;
    return count;
}

enum err_code history_invent(const struct site *site, struct err *err)
{
    struct history history = {site, clock_wall_ms(), .batch = IMPORT_HISTORY__INIT};
    enum err_code code = ERR_NONE;
    uint32_t count = 0;
    for (size_t first = 0; !code && first < site->node_count; first += count) {
        count = pick_alike_count(site, first);
        if (trade_find_partition(site, first))
            code = fill_nodes(&history, first, count, err);
    }
    if (!code)
        code = send_batch(&history, err);
    arena_free(&history.arena);
    return code;
}
