#include "core/jobs/dispatch.h"

#include "core/accounts/standings.h"
#include "core/jobs/eviction.h"
#include "core/jobs/jobs.h"
#include "core/jobs/lifecycle.h"
#include "core/jobs/review.h"
#include "core/jobs/watch.h"
#include "core/reservations/reserved_jobs.h"
#include "core/why/outlook.h"
#include "core/why/prospects.h"
#include "sched/claims/zones.h"

/* A claim may count on more room than it takes, and would only suspend the job again. */
static bool is_in_the_way(const struct core *core, const Job *record, size_t node)
{
    return queue_is_claimed(core->queue, node) &&
           (reserved_node_is_shared(core, node) ||
            (record->preemption && zones_find_creditor(core->queue, record->preemption->for_job)));
}

static bool has_its_cpus_free(const struct core *core, const Job *record)
{
    const Placement *placement = record->placement;
    for (size_t i = 0; i < placement->n_shares; i++) {
        size_t node = site_find_node(core->site, placement->shares[i]->node);
        if (node == SITE_NOT_FOUND)
            continue;
        int64_t wanted = LESSER(placement->shares[i]->cpus, core->site->nodes[node].cpus);
        if (queue_unclaimed(core->queue, node).cpus < wanted || is_in_the_way(core, record, node))
            return false;
    }
    return true;
}

/* Whether its CPUs are free. If not, its nodes are kept back until they are. */
static bool claim_cpus(const struct core *core, const struct job *job, struct bitmap *kept_back)
{
    if (has_its_cpus_free(core, &job->record))
        return true;
    const struct seating *seating = &job_holding(job)->seating;
    for (size_t i = 0; i < seating->count; i++)
        bitmap_set(kept_back, seating->seats[i].node, true);
    return false;
}

static void start_first_task(struct core *core, struct job *job, const struct seating *seating)
{
    lifecycle_start(core, job_split_first_task(core, job), seating);
    watches_settle(core->watches, core);
}

/* Gives how many it made. Those that were worked out together are made together. */
static size_t make_moves(struct core *core)
{
    size_t made = 0;
    const struct move *move = queue_next_move(core->queue);
    for (; move; made++) {
        if (move->kind != MOVE_START)
            eviction_make_move(core, move, move->entry ? job_of_entry(move->entry) : NULL);
        else if (queue_has(move->entry))
            start_first_task(core, job_of_entry(move->entry), &move->seating);
        move = queue_has_moves_in_hand(core->queue) ? queue_next_move(core->queue) : NULL;
    }
    return made;
}

/* Whether any was resumed. */
static bool resume_jobs(struct core *core, struct bitmap *kept_back)
{
    guint before = core->resuming->len;
    bitmap_clear(kept_back);
    for (guint i = 0; i < core->resuming->len;) {
        struct job *job = core->resuming->pdata[i];
        if (!review_rest_ms(core, &job->record) && claim_cpus(core, job, kept_back))
            lifecycle_resume(core, job);
        else
            i++;
    }
    return core->resuming->len < before;
}

/* Those who may preempt come first, then suspended jobs, and then the rest of the queue. */
bool dispatch(struct core *core, size_t most)
{
    AUTO_FREE struct bitmap *kept_back = bitmap_new(core->site->node_count);
    if (core->alarm.code) {
        resume_jobs(core, kept_back);
        return false;
    }
    if (queue_wants_standings(core->queue))
        standings_refresh(core);
    queue_begin_slice(core->queue);
    AUTO_SEATING struct seating seating = {0};
    bool may_resume = true;
    bool found_none = false;
    for (size_t done = 0; done < most;) {
        size_t moves = make_moves(core);
        done += moves;
        may_resume |= moves > 0;
        if (moves > 0)
            continue;
        if (queue_is_interrupted(core->queue) || queue_is_resting(core->queue))
            return !queue_is_resting(core->queue);
        bool resumes = may_resume && !queue_presses_on(core->queue);
        if (resumes && resume_jobs(core, kept_back))
            continue;
        if (found_none && !may_resume && queue_is_settled(core->queue))
            return false;
        may_resume &= !resumes;
        struct queue_entry *entry = queue_next(core->queue, kept_back, &seating);
        found_none = !entry;
        if (entry) {
            start_first_task(core, job_of_entry(entry), &seating);
            done++;
        }
    }
    return true;
}

void dispatch_refresh_order(struct core *core)
{
    size_t contenders = 0;
    queue_contenders(core->queue, &contenders);
    if (core->site->policy == SITE_POLICY_DEFAULT && contenders > 0)
        standings_refresh(core);
}

static enum err_code read_forecast(struct core *core, const struct outlook *outlook,
                                   struct shape *shape, struct arena *arena, Submitted *forecast,
                                   struct err *err)
{
    const struct estimate *estimate = outlook_what_if(outlook, 0);
    if (estimate) {
        forecast->start_ms = GREATER(estimate->start_ms, core->now_ms);
        forecast->placement = lifecycle_placement(core, &estimate->seating, arena);
        return ERR_NONE;
    }
    AUTO_SEATING struct seating seating = {0};
    if (!queue_sketch(core->queue, shape, &seating))
        return err_set(err, ERR_NODE_STATE,
                       "it would wait for nodes that are drained, down or not responding");
    forecast->start_ms = outlook_what_if_horizon_ms(outlook, 0);
    forecast->placement = lifecycle_placement(core, &seating, arena);
    return ERR_NONE;
}

enum err_code dispatch_forecast(struct core *core, struct outlook *outlook, const Job *record,
                                struct shape *shape, struct arena *arena, Submitted *forecast,
                                struct err *err)
{
    struct prospect prospect;
    if (outlook_has_run(outlook) || !prospects_describe_new(core, record, shape, arena, &prospect))
        return read_forecast(core, outlook, shape, arena, forecast, err);
    outlook_ask_what_if(outlook, core, &prospect);
    return ERR_NONE;
}
