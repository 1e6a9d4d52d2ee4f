#include "core/reservations/reserved_jobs.h"

#include <inttypes.h>
#include <string.h>

#include "core/jobs/jobs.h"
#include "core/jobs/lifecycle.h"
#include "core/jobs/review.h"
#include "core/jobs/watch.h"
#include "core/reservations/reservations.h"
#include "model/job.h"

static bool is_going(const Job *record)
{
    return record->state == JOB_STATE__RUNNING || record->state == JOB_STATE__SUSPENDED;
}

static bool runs_in(const struct site *site, const Job *record, const struct window *window)
{
    for (size_t i = 0; i < record->placement->n_shares; i++) {
        size_t node = site_find_node(site, record->placement->shares[i]->node);
        if (node != SITE_NOT_FOUND && bitmap_has(window->nodes, node))
            return true;
    }
    return false;
}

static bool is_spared(const Job *record, const struct window *window)
{
    return window_has_flag(window, RESERVATION_FLAG__IGNORE_JOBS) &&
           record->start_ms < window->record->set_ms;
}

/* The one that it may not run outside; NULL if there is none. */
static const struct window *confining(const struct core *core, const Job *record)
{
    const struct window *own = reservations_find(core, record->request->resources->reservation);
    return own && !window_has_flag(own, RESERVATION_FLAG__FLEX) ? own : NULL;
}

static bool stops_errands(const struct window *window)
{
    return window_has_flag(window, RESERVATION_FLAG__MAINT) ||
           window_has_flag(window, RESERVATION_FLAG__RETIREMENT);
}

bool reserved_node_is_closed(const struct core *core, size_t node)
{
    for (guint i = 0; i < core->reservations->all->len; i++) {
        const struct window *window = core->reservations->all->pdata[i];
        if (stops_errands(window) && bitmap_has(window->nodes, node) &&
            window_is_open(window, core->now_ms))
            return true;
    }
    return false;
}

bool reserved_node_is_shared(const struct core *core, size_t node)
{
    for (guint i = 0; i < core->reservations->all->len; i++) {
        const struct window *window = core->reservations->all->pdata[i];
        if (window->record->cores_per_node && bitmap_has(window->nodes, node))
            return true;
    }
    return false;
}

static bool is_kept_out(const struct core *core, const Job *record, const struct window *window)
{
    return (!record->request->errand || stops_errands(window)) &&
           window_binds(window, reservations_find(core, record->request->resources->reservation)) &&
           runs_in(core->site, record, window);
}

int64_t reserved_job_end_ms(const struct core *core, const Job *record, int64_t limit_s)
{
    if (limit_s == TIME_UNLIMITED)
        return FOREVER_MS;
    return core->now_ms + limit_s * 1000 - job_run_ms(record, core->now_ms);
}

/* Whether the cores that a window has on the job's nodes would be free in spite of it. */
static bool leaves_room(const struct core *core, const Job *record, const struct window *window,
                        int64_t at_ms)
{
    for (size_t i = 0; i < record->placement->n_shares; i++) {
        size_t position = site_find_node(core->site, record->placement->shares[i]->node);
        if (position == SITE_NOT_FOUND || !bitmap_has(window->nodes, position))
            continue;
        const struct node *node = &core->nodes[position];
        int64_t taken = window_cpus(window, &core->site->nodes[position]);
        for (guint j = 0; j < node->jobs->len; j++) {
            const struct job *job = node->jobs->pdata[j];
            const Job *other = &job->record;
            if (other == record ||
                (strcmp(other->request->resources->reservation, window->record->name) != 0 &&
                 reserved_job_end_ms(core, other, other->request->time_limit_s) > at_ms))
                taken += other->placement->shares[job_position_on(job, node)]->cpus;
        }
        if (taken > core->site->nodes[position].cpus)
            return false;
    }
    return true;
}

static enum err_code refuse_for(const struct window *window, int64_t from_ms, struct err *err)
{
    if (window_has_flag(window, RESERVATION_FLAG__RETIREMENT))
        return err_set(err, ERR_TIME_LIMIT, "it would run past the retirement of %.200s at %s",
                       window->record->nodes, zone_show(window->zone, from_ms).text);
    return err_set(err, ERR_TIME_LIMIT,
                   "it would run into reservation %s, which has its nodes from %s",
                   window->record->name, zone_show(window->zone, from_ms).text);
}

enum err_code reserved_job_check_limit(const struct core *core, const Job *record, int64_t limit_s,
                                       struct err *err)
{
    int64_t old_ms = reserved_job_end_ms(core, record, record->request->time_limit_s);
    int64_t new_ms = reserved_job_end_ms(core, record, limit_s);
    /* One with no limit would have been requeued in time, which one with a limit is not. */
    bool yielded = old_ms == FOREVER_MS;
    if (!is_going(record) || new_ms == old_ms || (new_ms < old_ms && !yielded))
        return ERR_NONE;
    struct span span;
    const struct window *own = confining(core, record);
    if (own && (!window_span_at(own, core->now_ms, &span) || span.from_ms > core->now_ms))
        return err_set(err, ERR_TIME_LIMIT, "its reservation %s has closed", own->record->name);
    if (own && new_ms > span.until_ms)
        return err_set(err, ERR_TIME_LIMIT, "it would outlast reservation %s, which closes at %s",
                       own->record->name, zone_show(own->zone, span.until_ms).text);
    for (guint i = 0; i < core->reservations->all->len; i++) {
        const struct window *window = core->reservations->all->pdata[i];
        if (is_kept_out(core, record, window) && !(yielded && is_spared(record, window)) &&
            window_span_at(window, yielded ? core->now_ms : old_ms, &span) &&
            span.from_ms < new_ms && !leaves_room(core, record, window, span.from_ms))
            return refuse_for(window, span.from_ms, err);
    }
    return ERR_NONE;
}

int64_t reserved_job_ousting_ms(const struct core *core, const Job *record)
{
    int64_t at_ms = FOREVER_MS;
    struct span span;
    for (guint i = 0; i < core->reservations->all->len; i++) {
        const struct window *window = core->reservations->all->pdata[i];
        if (!window->record->cores_per_node && is_kept_out(core, record, window) &&
            !is_spared(record, window) && window_span_at(window, core->now_ms, &span))
            at_ms = LESSER(at_ms, span.from_ms);
    }
    const struct window *own = confining(core, record);
    return own && window_span_at(own, core->now_ms, &span) ? LESSER(at_ms, span.until_ms) : at_ms;
}

/* Whether it was let start with no regard to this instant. A job with a deadline and no time limit
 * is given one only as it starts. */
static bool overstays(const struct core *core, const Job *record, int64_t instant_ms)
{
    const JobRequest *request = record->request;
    return request->time_limit_s == TIME_UNLIMITED ||
           (request->deadline_ms &&
            request->deadline_ms - record->start_ms < (request->time_limit_s + 1) * 1000 &&
            reserved_job_end_ms(core, record, request->time_limit_s) > instant_ms);
}

static void make_way(struct core *core, struct job *job, const struct window *window,
                     const char *event)
{
    bool again = lifecycle_may_run_again(job);
    AUTO_FREE char *sentence =
        xasprintf("it %swas %s when reservation %s %s",
                  window->record->evicts ? "" : "had no time limit, and ",
                  again ? "requeued" : "cancelled", window->record->name, event);
    job_explain(job, sentence);
    lifecycle_stop(core, job, again ? JOB_STATE__REQUEUED : JOB_STATE__CANCELLED);
}

static void follow_running(struct core *core, struct job *job, const GPtrArray *open)
{
    const Job *record = &job->record;
    for (guint i = 0; i < open->len && is_going(record); i++) {
        const struct window *window = open->pdata[i];
        if (window->record->evicts && is_kept_out(core, record, window))
            make_way(core, job, window, "opened");
    }
    if (!is_going(record) || !overstays(core, record, core->now_ms))
        return;
    const struct window *own = confining(core, record);
    if (own && !window_is_open(own, core->now_ms)) {
        make_way(core, job, own, "closed");
        return;
    }
    for (guint i = 0; i < open->len && is_going(record); i++)
        if (is_kept_out(core, record, open->pdata[i]) && !is_spared(record, open->pdata[i]))
            make_way(core, job, open->pdata[i], "opened");
    /* The scheduler is told afresh when it will have to make way. */
    job_unindex(core, job);
    job_index_as_stored(core, job);
}

void reserved_job_track(struct core *core, struct job *job, bool is_waiting)
{
    if (is_waiting && *job->record.request->resources->reservation)
        g_tree_insert(core->reservations->entrants, job, NULL);
    else
        g_tree_remove(core->reservations->entrants, job);
}

static gboolean add_to_list(void *job, UNUSED void *value, void *list)
{
    g_ptr_array_add(list, job);
    return false;
}

void reserved_jobs_follow(struct core *core)
{
    g_autoptr(GPtrArray) open = g_ptr_array_new();
    for (guint i = 0; i < core->reservations->all->len; i++) {
        struct window *window = core->reservations->all->pdata[i];
        if (!window->record->cores_per_node && window_is_open(window, core->now_ms) &&
            !window_has_flag(window, RESERVATION_FLAG__RETIREMENT))
            g_ptr_array_add(open, window);
    }
    /* Listed first, since following a job changes both tables. */
    g_autoptr(GPtrArray) jobs = g_ptr_array_new();
    JOBS_FOR_EACH (job, &core->active)
        g_ptr_array_add(jobs, job);
    g_tree_foreach(core->reservations->entrants, add_to_list, jobs);
    for (guint i = 0; i < jobs->len; i++) {
        struct job *job = jobs->pdata[i];
        if (is_going(&job->record))
            follow_running(core, job, open);
        else if (job->record.state == JOB_STATE__PENDING)
            review(core, job);
    }
    watches_settle(core->watches, core);
}

enum err_code reserved_jobs_check_site(const struct core *core, const struct site *site,
                                       struct err *err)
{
    struct span span;
    for (const struct window *window = site->windows; window < site->windows + site->window_count;
         window++) {
        const struct window *known = reservations_find(core, window->record->name);
        if ((known && known->record->declared) || window->record->cores_per_node ||
            !window_span_at(window, core->now_ms, &span))
            continue;
        JOBS_FOR_EACH (job, &core->active) {
            const JobRequest *request = job->record.request;
            if (is_going(&job->record) && request->time_limit_s == TIME_UNLIMITED &&
                !lifecycle_may_run_again(job) && runs_in(site, &job->record, window) &&
                strcmp(request->resources->reservation, window->record->name) != 0)
                return err_set(err, ERR_NODES_BUSY,
                               "its reservation %s would cancel job %" PRIu64
                               " at %s; give the job a time limit, or wait for its end",
                               window->record->name, job->record.id,
                               zone_show(window->zone, span.from_ms).text);
        }
    }
    return ERR_NONE;
}
