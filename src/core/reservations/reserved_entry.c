/* reserved_entry.c - the part of reserved_jobs.h that is about waiting jobs. */
#include <inttypes.h>
#include <string.h>

#include "base/duration.h"
#include "base/time_units.h"
#include "core/access/roster.h"
#include "core/accounts/accounting.h"
#include "core/fleet/retirement.h"
#include "core/jobs/jobs.h"
#include "core/nodes/berths.h"
#include "core/reservations/reservations.h"
#include "core/reservations/reserved_jobs.h"
#include "model/job.h"

/* Long enough for every repeat to come round, from whichever day it is counted. */
#define ALL_REPEATS_MS (15 * DAY_MS)

/* Nearly every node retires some day, which is no news for a job that starts today. */
#define RETIREMENT_NEWS_MS (90 * DAY_MS)

/* By `id`, unless that is NULL. An empty list lets nobody in. */
static bool lets_in(Guest *const *guests, size_t count, const char *name, const uint32_t *id)
{
    for (size_t i = 0; i < count; i++)
        if (id ? guests[i]->id == *id : strcmp(guests[i]->name, name) == 0)
            return !guests[i]->denied;
    return count > 0 && guests[0]->denied;
}

/* A listed account stands for its subtree. The list is not empty, and either allows or denies. */
static bool lets_account_in(const struct registry *registry, const Reservation *record,
                            const char *name)
{
    const Account *account = registry_account(registry, name);
    while (name) {
        for (size_t i = 0; i < record->n_accounts; i++)
            if (strcasecmp(record->accounts[i]->name, name) == 0)
                return !record->accounts[i]->denied;
        account = account ? registry_parent(registry, account) : NULL;
        name = account ? account->name : NULL;
    }
    return record->accounts[0]->denied;
}

/* The site file's groups are known only to a caller's roster; a job that waits has passed it. */
static bool is_in_group(const Reservation *record, const struct caller *caller, const Owner *owner)
{
    if (record->declared && record->n_groups > 0)
        return !caller ||
               (caller->roster && roster_is_in_reservation(caller->roster, owner, record->name));
    for (size_t i = 0; i < record->n_groups; i++)
        if (owner_is_in_group(owner, record->groups[i]->id))
            return true;
    return false;
}

static enum err_code check_guest(const struct core *core, const Reservation *record,
                                 const struct caller *caller, const Owner *owner,
                                 const char *account, struct err *err)
{
    bool names_people = record->n_users + record->n_groups > 0 || record->n_accounts == 0;
    if (names_people &&
        !lets_in(record->users, record->n_users, owner->user_name,
                 record->declared ? NULL : &owner->uid) &&
        !is_in_group(record, caller, owner))
        return err_set(err, ERR_RESERVATION_DENIED,
                       "reservation %s is not for user %s; 'scontrol show reservation %s' says "
                       "whom it is for",
                       record->name, owner->user_name, record->name);
    if (record->n_accounts > 0 && !lets_account_in(core->accounting->registry, record, account))
        return err_set(err, ERR_RESERVATION_DENIED,
                       "reservation %s is not for the account '%.100s'; 'scontrol show reservation "
                       "%s' says which it is for",
                       record->name, account, record->name);
    return ERR_NONE;
}

static enum err_code check_size(const struct core *core, const struct window *own,
                                const JobRequest *request, const struct demand *demand,
                                struct err *err)
{
    struct pool *pool = pool_new(core->site);
    AUTO_FREE struct bitmap *allowed = bitmap_copy(demand->reach);
    window_keep_in(own, &(struct window_query){0}, allowed, pool);
    bool fits = place(demand_relaxed(demand), pool, allowed, NULL);
    pool_free(pool);
    if (fits)
        return ERR_NONE;
    int64_t cpus = 0;
    BITMAP_FOR_EACH (node, allowed)
        cpus += window_cpus(own, &core->site->nodes[node]);
    struct job_size size = job_requested_size(request->resources);
    return err_set(err, ERR_CANNOT_FIT,
                   "it does not fit in reservation %s (%.200s): it needs %" PRIu64
                   " nodes and %" PRIu64 " CPUs, and the reservation has %zu nodes and %" PRId64
                   " CPUs that suit it in partition %s",
                   own->record->name, own->record->nodes, size.nodes, size.cpus,
                   bitmap_count(allowed), cpus, demand->choices[0].partition->name);
}

enum err_code reserved_job_check_room(const struct core *core, const JobRequest *request,
                                      const struct demand *demand, struct err *err)
{
    const struct window *own = NULL;
    const char *name = request->resources->reservation;
    if (!*name || reservations_find_live(core, name, &own, err) ||
        window_has_flag(own, RESERVATION_FLAG__FLEX))
        return ERR_NONE;
    return check_size(core, own, request, demand, err);
}

/* *too_late_ms is when it will no longer have the time, if that is to come. */
static enum err_code check_time(const struct core *core, const struct window *own,
                                const JobRequest *request, int64_t *too_late_ms, struct err *err)
{
    int64_t from_ms = GREATER(core->now_ms, request->begin_ms);
    int64_t room_ms = own->record->duration_s * 1000;
    int64_t needed_ms = GREATER(request->time_limit_s * 1000, 1);
    struct span span;
    if (own->record->duration_s == TIME_UNLIMITED)
        return ERR_NONE;
    if (!window_span_at(own, from_ms, &span))
        return err_set(err, ERR_TIME_LIMIT, "reservation %s ends at %s, before the job may begin",
                       own->record->name, zone_show(own->zone, span.until_ms).text);
    bool repeats = calendar_period_s(own->record);
    if (!repeats)
        room_ms = span.until_ms - GREATER(span.from_ms, from_ms);
    if (needed_ms <= room_ms) {
        *too_late_ms = repeats ? 0 : span.until_ms - needed_ms + 1;
        return ERR_NONE;
    }
    AUTO_BUF struct buf limit = {0};
    AUTO_BUF struct buf room = {0};
    duration_format_full(&limit, request->time_limit_s);
    duration_format_full(&room, room_ms / 1000);
    return err_set(err, ERR_TIME_LIMIT, "its time limit is %s, and reservation %s has only %s %s",
                   limit.data, own->record->name, room.data, repeats ? "each time" : "left");
}

/* `caller` is NULL for a job that was admitted earlier. */
static enum err_code check_own(const struct core *core, const struct caller *caller,
                               const Owner *owner, const JobRequest *request,
                               const struct demand *demand, int64_t *until_ms, struct err *err)
{
    const struct window *own = NULL;
    TRY(reservations_find_live(core, request->resources->reservation, &own, err));
    TRY(check_guest(core, own->record, caller, owner, request->account, err));
    if (window_has_flag(own, RESERVATION_FLAG__FLEX))
        return ERR_NONE;
    TRY(check_size(core, own, request, demand, err));
    return check_time(core, own, request, until_ms, err);
}

static bool fits_at(const struct core *core, const struct windows *windows,
                    const struct demand *demand, int64_t from_ms)
{
    struct pool *pool = pool_new(core->site);
    AUTO_FREE struct bitmap *allowed = bitmap_copy(demand->reach);
    struct window_query query = {NULL, from_ms, holding_end_ms(from_ms, demand->time_limit_s)};
    windows_narrow(windows, &query, allowed, pool);
    bool fits = place(demand_relaxed(demand), pool, allowed, NULL);
    pool_free(pool);
    return fits;
}

static enum err_code check_gaps(const struct core *core, const JobRequest *request,
                                const struct demand *demand, struct err *err)
{
    if (!windows_repeat(core->reservations->windows))
        return ERR_NONE;
    g_autoptr(GPtrArray) repeating = g_ptr_array_new();
    AUTO_BUF struct buf names = {0};
    for (guint i = 0; i < core->reservations->all->len; i++) {
        struct window *window = core->reservations->all->pdata[i];
        if (calendar_period_s(window->record) && bitmap_overlaps(window->nodes, demand->reach)) {
            g_ptr_array_add(repeating, window);
            buf_printf(&names, "%s%s", names.len ? ", " : "", window->record->name);
        }
    }
    if (repeating->len == 0)
        return ERR_NONE;
    struct windows *windows = windows_new((const struct window **)repeating->pdata, repeating->len);
    int64_t from_ms = GREATER(core->now_ms, request->begin_ms);
    int64_t horizon_ms = from_ms + ALL_REPEATS_MS;
    bool fits = false;
    for (; !fits && from_ms && from_ms < horizon_ms;
         from_ms = windows_next_change_ms(windows, from_ms))
        fits = fits_at(core, windows, demand, from_ms);
    windows_release(windows);
    if (fits)
        return ERR_NONE;
    AUTO_BUF struct buf limit = {0};
    if (request->time_limit_s == TIME_UNLIMITED)
        buf_add_text(&limit, "unlimited time");
    else
        duration_format_full(&limit, request->time_limit_s);
    return err_set(err, ERR_TIME_LIMIT,
                   "it asks for %s, and the nodes that it needs are never free for that long "
                   "between the repeats of reservation %.300s",
                   limit.data, names.data);
}

enum err_code reserved_job_admit(const struct core *core, const struct caller *caller,
                                 const Owner *owner, const JobRequest *request,
                                 const struct demand *demand, struct err *err)
{
    int64_t until_ms = 0;
    TRY(berths_admit(core, demand, err));
    TRY(retirement_admit(core, request, demand, err));
    if (*request->resources->reservation)
        return check_own(core, caller, owner, request, demand, &until_ms, err);
    return check_gaps(core, request, demand, err);
}

char *reserved_job_notice(const struct core *core, const JobRequest *request,
                          const struct demand *demand, struct arena *arena)
{
    if (request->time_limit_s != TIME_UNLIMITED)
        return NULL;
    const struct window *own = reservations_find(core, request->resources->reservation);
    const struct window *first = NULL;
    int64_t first_ms = FOREVER_MS;
    struct span span;
    for (guint i = 0; i < core->reservations->all->len; i++) {
        const struct window *window = core->reservations->all->pdata[i];
        bool confined = window == own && !window_has_flag(own, RESERVATION_FLAG__FLEX);
        bool ousts = window_binds(window, own) && !window->record->cores_per_node &&
                     bitmap_overlaps(window->nodes, demand->reach);
        if (!(confined || ousts) || !window_span_at(window, core->now_ms, &span))
            continue;
        int64_t at_ms = confined ? span.until_ms : span.from_ms;
        if (window_has_flag(window, RESERVATION_FLAG__RETIREMENT) &&
            (at_ms > core->now_ms + RETIREMENT_NEWS_MS || retirement_is_of_pool(core, window)))
            continue;
        if (at_ms > core->now_ms && at_ms < first_ms) {
            first = window;
            first_ms = at_ms;
        }
    }
    if (!first)
        return NULL;
    const char *event = window_has_flag(first, RESERVATION_FLAG__RETIREMENT)
                            ? "that hardware retires"
                            : arena_printf(arena, "reservation %s %s", first->record->name,
                                           first == own ? "closes" : "opens");
    return arena_printf(arena,
                        "the job has no time limit, so it will be %s if it is running on %.200s "
                        "when %s at %s",
                        request->no_requeue || request->interactive ? "cancelled" : "requeued",
                        first->record->nodes, event, zone_show(first->zone, first_ms).text);
}

Reason reserved_job_obstacle(const struct core *core, struct job *job, int64_t *until_ms)
{
    const Job *record = &job->record;
    struct err err;
    if (!*record->request->resources->reservation ||
        !check_own(core, NULL, record->owner, record->request, shape_demand(job->entry.shape),
                   until_ms, &err))
        return REASON__NO_REASON;
    AUTO_FREE char *sentence =
        xasprintf("%s; 'scontrol update JobId=%" PRIu64 " Reservation=' lets it run outside",
                  err.message, job_serial(job));
    job_explain(job, sentence);
    return err.code == ERR_NO_SUCH_RESERVATION ? REASON__RESERVATION_GONE
                                               : REASON__RESERVATION_UNFIT;
}
