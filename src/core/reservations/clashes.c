#include "core/reservations/clashes.h"

#include <inttypes.h>
#include <string.h>

#include "base/time_units.h"
#include "core/jobs/jobs.h"
#include "core/reservations/reservations.h"
#include "core/reservations/reserved_jobs.h"

/* Two repeats that have not met in this time, with both changeovers in it, never will. */
#define HORIZON_MS (380 * DAY_MS)

enum {
    MOST_JOBS_NAMED = 8,
    SHARING = RESERVATION_FLAG__MAINT | RESERVATION_FLAG__OVERLAP,
};

/* What else wants one node at the same time. */
struct rivalry {
    int64_t cpus;                /* of whatever must not be there too */
    int64_t all_cpus;            /* with what the flags excuse */
    const struct window *window; /* one of the former, and when it is met */
    struct span met;
};

static bool find_meeting(const struct window *a, const struct window *b, int64_t now_ms,
                         struct span *met)
{
    int64_t at_ms = GREATER(now_ms, GREATER(a->record->start_ms, b->record->start_ms));
    struct span one;
    struct span other;
    for (int64_t horizon_ms = at_ms + HORIZON_MS; at_ms < horizon_ms; at_ms = met->from_ms) {
        if (!window_span_at(a, at_ms, &one) || !window_span_at(b, at_ms, &other))
            return false;
        *met = (struct span){GREATER(one.from_ms, other.from_ms),
                             LESSER(one.until_ms, other.until_ms)};
        if (met->from_ms < met->until_ms)
            return true;
    }
    return false;
}

static int64_t end_ms(const struct core *core, const Job *record)
{
    return reserved_job_end_ms(core, record, record->request->time_limit_s);
}

/* A job in another reservation is counted with that reservation. */
static bool runs_into(const struct core *core, const Job *record, const struct window *draft,
                      int64_t from_ms)
{
    const char *name = record->request->resources->reservation;
    const struct window *own = reservations_find(core, name);
    return record->state != JOB_STATE__COMPLETING && strcmp(name, draft->record->name) != 0 &&
           window_binds(draft, own) && end_ms(core, record) > from_ms;
}

static int64_t opening_ms(const struct core *core, const struct window *draft)
{
    struct span span = {0};
    window_span_at(draft, core->now_ms, &span);
    return GREATER(span.from_ms, core->now_ms);
}

static void add_jobs(const struct core *core, const struct window *draft, struct rivalry *rivalries)
{
    int64_t from_ms = opening_ms(core, draft);
    BITMAP_FOR_EACH (position, draft->nodes) {
        const struct node *node = &core->nodes[position];
        for (guint i = 0; i < node->jobs->len; i++) {
            const struct job *job = node->jobs->pdata[i];
            if (!runs_into(core, &job->record, draft, from_ms))
                continue;
            int64_t cpus = job->record.placement->shares[job_position_on(job, node)]->cpus;
            rivalries[position].all_cpus += cpus;
            if (!window_has_flag(draft, RESERVATION_FLAG__IGNORE_JOBS) && !draft->record->evicts)
                rivalries[position].cpus += cpus;
        }
    }
}

/* By node. The caller frees it. */
static struct rivalry *find_rival_windows(const struct core *core, const struct window *draft)
{
    struct rivalry *rivalries = xcalloc(core->site->node_count, sizeof *rivalries);
    struct span met;
    for (guint i = 0; i < core->reservations->all->len; i++) {
        const struct window *other = core->reservations->all->pdata[i];
        if (strcmp(other->record->name, draft->record->name) == 0 ||
            !bitmap_overlaps(other->nodes, draft->nodes) ||
            !find_meeting(draft, other, core->now_ms, &met))
            continue;
        BITMAP_FOR_EACH (node, other->nodes) {
            struct rivalry *rivalry = &rivalries[node];
            int64_t cpus = window_cpus(other, &core->site->nodes[node]);
            rivalry->all_cpus += cpus;
            if (!((draft->record->flags | other->record->flags) & SHARING))
                *rivalry = (struct rivalry){rivalry->cpus + cpus, rivalry->all_cpus, other, met};
        }
    }
    return rivalries;
}

static bool has_room(const struct core *core, const struct window *draft, size_t position,
                     int64_t taken)
{
    const struct site_node *node = &core->site->nodes[position];
    return taken + window_cpus(draft, node) <= node->cpus;
}

static enum err_code refuse_for_jobs(const struct core *core, const struct window *draft,
                                     const GPtrArray *jobs, struct err *err)
{
    AUTO_BUF struct buf list = {0};
    for (guint i = 0; i < jobs->len && i < MOST_JOBS_NAMED; i++) {
        const Job *record = jobs->pdata[i];
        int64_t until_ms = end_ms(core, record);
        buf_printf(&list, "%s%" PRIu64 " (%s%s)", i ? ", " : "", record->id,
                   until_ms < FOREVER_MS ? "until " : "no time limit",
                   until_ms < FOREVER_MS ? zone_show(draft->zone, until_ms).text : "");
    }
    if (jobs->len > MOST_JOBS_NAMED)
        buf_printf(&list, " and %u more", jobs->len - MOST_JOBS_NAMED);
    return err_set(
        err, ERR_NODES_BUSY,
        "it opens at %s, when its nodes may still have job %s; start it later, or add %s",
        zone_show(draft->zone, opening_ms(core, draft)).text, buf_text(&list),
        *draft->record->purpose ? "--running=finish or --running=requeue"
                                : "Flags=IGNORE_JOBS to let them run on");
}

enum err_code clashes_check(const struct core *core, const struct window *draft, struct err *err)
{
    AUTO_FREE struct rivalry *rivalries = find_rival_windows(core, draft);
    BITMAP_FOR_EACH (node, draft->nodes) {
        const struct rivalry *rivalry = &rivalries[node];
        if (rivalry->window && !has_room(core, draft, node, rivalry->cpus))
            return err_set(err, ERR_RESERVATION_OVERLAP,
                           "reservation %s has %s from %s until %s; Flags=OVERLAP would share it",
                           rivalry->window->record->name, core->site->nodes[node].name,
                           zone_show(draft->zone, rivalry->met.from_ms).text,
                           zone_show(draft->zone, rivalry->met.until_ms).text);
    }
    add_jobs(core, draft, rivalries);
    g_autoptr(GPtrArray) jobs = g_ptr_array_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    int64_t from_ms = opening_ms(core, draft);
    BITMAP_FOR_EACH (node, draft->nodes) {
        if (has_room(core, draft, node, rivalries[node].cpus))
            continue;
        for (guint i = 0; i < core->nodes[node].jobs->len; i++) {
            struct job *job = core->nodes[node].jobs->pdata[i];
            if (runs_into(core, &job->record, draft, from_ms) && g_hash_table_add(seen, job))
                g_ptr_array_add(jobs, &job->record);
        }
    }
    return jobs->len > 0 ? refuse_for_jobs(core, draft, jobs, err) : ERR_NONE;
}

enum merit {
    MERIT_HELD,
    MERIT_FREE,
    MERIT_EXCUSED,
    MERIT_NONE,
};

static enum merit merit_of(const struct core *core, const struct window *draft, size_t position,
                           const struct rivalry *rivalry, const struct bitmap *held)
{
    const struct site_node *node = &core->site->nodes[position];
    if (!has_room(core, draft, position, rivalry->cpus) ||
        draft->record->cores_per_node > node->sockets * node->cores_per_socket)
        return MERIT_NONE;
    if (held && bitmap_has(held, position))
        return MERIT_HELD;
    if (!bitmap_has(queue_usable_nodes(core->queue), position))
        return MERIT_NONE;
    return has_room(core, draft, position, rivalry->all_cpus) ? MERIT_FREE : MERIT_EXCUSED;
}

enum err_code clashes_pick_nodes(const struct core *core, struct window *draft, size_t count,
                                 const struct bitmap *held, struct err *err)
{
    size_t candidates = bitmap_count(draft->nodes);
    if (count > candidates)
        return err_set(err, ERR_CANNOT_FIT, "it wants %zu nodes, and there are %zu to choose from",
                       count, candidates);
    AUTO_FREE struct rivalry *rivalries = find_rival_windows(core, draft);
    add_jobs(core, draft, rivalries);
    AUTO_FREE struct bitmap *picked = bitmap_new(core->site->node_count);
    size_t found = 0;
    for (enum merit merit = MERIT_HELD; merit < MERIT_NONE; merit++) {
        BITMAP_FOR_EACH (node, draft->nodes) {
            if (found < count && merit_of(core, draft, node, &rivalries[node], held) == merit) {
                bitmap_set(picked, node, true);
                found++;
            }
        }
    }
    if (found == count) {
        bitmap_assign(draft->nodes, picked);
        return ERR_NONE;
    }
    if (!clashes_check(core, draft, err))
        err_fill(err, ERR_NODES_BUSY, "the others are out of service, or have too few cores");
    err->code = ERR_NODES_BUSY;
    return err_prefix(err, "it wants %zu nodes, and only %zu of %zu will be free", count, found,
                      candidates);
}
