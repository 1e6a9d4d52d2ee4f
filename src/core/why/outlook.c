#include "core/why/outlook.h"

#include "core/jobs/dispatch.h"
#include "core/why/prospects.h"

/* The forecast of a long queue is dear, and one change makes little difference to it. So it serves
 * for a while: a second for each so many jobs. */
enum {
    JOBS_A_STALE_SECOND = 10000,
    MOST_SEARCH_WORK = 150000000,
    /* A search is not begun where its work would not go so far as to set this many up. */
    FEWEST_WHAT_IFS = 8,
    /* Even if nothing changes, a job may have outstayed its limit. */
    LONGEST_KEPT_MS = 60000,
};

/* A snapshot, and its forecast once somebody has needed that. */
struct prognosis {
    struct snapshot *snapshot;
    struct forecast *forecast;
    GMutex running;
    uint64_t queue_version;
    uint64_t job_changes;
    int64_t made_ms;
    size_t job_count;
};

struct what_if {
    struct snapshot *snapshot; /* NULL if the queue is too long for it */
    uint64_t id;
    int64_t until_ms; /* 0 unless it is part of a search */
    struct forecast *forecast;
};

struct outlook {
    struct prognosis *prognosis; /* NULL unless it was asked for */
    GArray *what_ifs;
    size_t what_ifs_run;
    bool has_run;
    const struct site *site;
    struct snapshot *searched; /* what the bounded what-ifs start from */
    int64_t searched_ms;
    int64_t search_work;
    struct outlook_notes notes;
};

static void clear_prognosis(void *data)
{
    struct prognosis *prognosis = data;
    snapshot_release(prognosis->snapshot);
    forecast_free(prognosis->forecast);
    g_mutex_clear(&prognosis->running);
}

static void release(struct prognosis *prognosis)
{
    if (prognosis)
        g_atomic_rc_box_release_full(prognosis, clear_prognosis);
}

static bool is_recent(const struct core *core, const struct prognosis *prognosis)
{
    return (uint64_t)(core->now_ms - prognosis->made_ms) <
           LESSER(prognosis->job_count / JOBS_A_STALE_SECOND * 1000, LONGEST_KEPT_MS);
}

static bool still_serves(const struct core *core, const struct prognosis *prognosis)
{
    bool unchanged = prognosis->queue_version == queue_version(core->queue) &&
                     prognosis->job_changes == core->job_changes;
    return (unchanged && (uint64_t)(core->now_ms - prognosis->made_ms) < LONGEST_KEPT_MS) ||
           is_recent(core, prognosis);
}

void outlook_drop_stale(struct core *core, bool whatever_its_age)
{
    if (core->prognosis && (whatever_its_age || !still_serves(core, core->prognosis)))
        release(g_steal_pointer(&core->prognosis));
}

static struct prognosis *current_prognosis(struct core *core)
{
    dispatch_refresh_order(core);
    outlook_drop_stale(core, false);
    if (core->prognosis)
        return core->prognosis;
    struct prognosis *prognosis = g_atomic_rc_box_new0(struct prognosis);
    g_mutex_init(&prognosis->running);
    prognosis->snapshot = prospects_snapshot(core, &prognosis->job_count);
    prognosis->queue_version = queue_version(core->queue);
    prognosis->job_changes = core->job_changes;
    prognosis->made_ms = core->now_ms;
    return core->prognosis = prognosis;
}

struct outlook *outlook_new(void)
{
    return xcalloc(1, sizeof(struct outlook));
}

static size_t count_what_ifs(const struct outlook *outlook)
{
    return outlook->what_ifs ? outlook->what_ifs->len : 0;
}

static struct what_if *what_if_at(const struct outlook *outlook, size_t number)
{
    return &g_array_index(outlook->what_ifs, struct what_if, number);
}

static void clear(struct outlook *outlook)
{
    for (size_t i = 0; i < count_what_ifs(outlook); i++) {
        if (what_if_at(outlook, i)->snapshot)
            snapshot_release(what_if_at(outlook, i)->snapshot);
        forecast_free(what_if_at(outlook, i)->forecast);
    }
    if (outlook->what_ifs)
        g_array_unref(outlook->what_ifs);
    release(outlook->prognosis);
    if (outlook->searched)
        snapshot_release(outlook->searched);
    arena_free(&outlook->notes.arena);
    *outlook = (struct outlook){0};
}

void outlook_free(struct outlook *outlook)
{
    if (outlook)
        clear(outlook);
    free(outlook);
}

bool outlook_follow_site(struct outlook *outlook, const struct site *site)
{
    bool is_stale = outlook->site && outlook->site != site;
    if (is_stale)
        clear(outlook);
    return is_stale;
}

struct outlook_notes *outlook_notes(struct outlook *outlook)
{
    return &outlook->notes;
}

void outlook_ask(struct outlook *outlook, struct core *core)
{
    outlook->site = core->site;
    if (!outlook->prognosis)
        outlook->prognosis = g_atomic_rc_box_acquire(current_prognosis(core));
}

static size_t add_what_if(struct outlook *outlook, const struct core *core, struct snapshot *base,
                          const struct prospect *prospect, int64_t until_ms)
{
    if (!outlook->what_ifs)
        outlook->what_ifs = g_array_new(false, false, sizeof(struct what_if));
    struct what_if what_if = {base ? snapshot_suppose(base, prospect) : NULL, prospect->entry.id,
                              until_ms};
    outlook->site = core->site;
    outlook->has_run = false;
    return g_array_append_val(outlook->what_ifs, what_if)->len - 1;
}

void outlook_ask_what_if(struct outlook *outlook, struct core *core,
                         const struct prospect *prospect)
{
    /* The snapshot may be older than the question. */
    struct prospect from_now = *prospect;
    from_now.not_before_ms = GREATER(from_now.not_before_ms, core->now_ms);
    add_what_if(outlook, core, current_prognosis(core)->snapshot, &from_now, 0);
}

static void open_search(struct outlook *outlook, struct core *core)
{
    struct queue_counts counts = queue_counts(core->queue);
    outlook->searched_ms = core->now_ms;
    if (forecast_least_work(counts.entries + counts.holdings) > MOST_SEARCH_WORK / FEWEST_WHAT_IFS)
        return;
    /* In an older one, the changed job could take a gap that has since closed. */
    if (core->prognosis && !is_recent(core, core->prognosis))
        outlook_drop_stale(core, true);
    outlook->searched = snapshot_share(current_prognosis(core)->snapshot);
    outlook->search_work = MOST_SEARCH_WORK;
}

size_t outlook_ask_bounded(struct outlook *outlook, struct core *core,
                           const struct prospect *prospect, int64_t until_ms)
{
    if (!outlook->searched_ms)
        open_search(outlook, core);
    return add_what_if(outlook, core, outlook->searched, prospect, GREATER(until_ms, 1));
}

bool outlook_has_work_left(const struct outlook *outlook)
{
    return !outlook->searched_ms || outlook->search_work > 0;
}

static void run_what_if(struct outlook *outlook, struct what_if *what_if, int64_t work)
{
    if (!what_if->until_ms) {
        what_if->forecast = forecast_run(what_if->snapshot);
    } else if (outlook->search_work > 0) {
        outlook->search_work -= work;
        what_if->forecast = forecast_run_within(what_if->snapshot, what_if->until_ms, &work);
        outlook->search_work += work;
    }
}

bool outlook_is_due(const struct outlook *outlook)
{
    return !outlook->has_run && (outlook->prognosis || outlook->what_ifs);
}

void outlook_run(struct outlook *outlook)
{
    struct prognosis *prognosis = outlook->prognosis;
    if (prognosis) {
        g_mutex_lock(&prognosis->running);
        if (!prognosis->forecast)
            prognosis->forecast = forecast_run(prognosis->snapshot);
        g_mutex_unlock(&prognosis->running);
    }
    /* A round of a search takes at most half of what is left, in equal parts. */
    size_t fresh = count_what_ifs(outlook) - outlook->what_ifs_run;
    int64_t work = outlook->search_work / 2 / (int64_t)GREATER(fresh, 1);
    for (; fresh > 0; fresh--)
        run_what_if(outlook, what_if_at(outlook, outlook->what_ifs_run++), work);
    outlook->has_run = true;
}

bool outlook_has_run(const struct outlook *outlook)
{
    return outlook->has_run;
}

const struct estimate *outlook_estimate(const struct outlook *outlook, uint64_t job_id)
{
    if (!outlook->has_run || !outlook->prognosis)
        return NULL;
    return forecast_find(outlook->prognosis->forecast, job_id);
}

const struct estimate *outlook_what_if(const struct outlook *outlook, size_t number)
{
    if (!outlook->has_run || number >= count_what_ifs(outlook) ||
        !what_if_at(outlook, number)->forecast)
        return NULL;
    return forecast_find(what_if_at(outlook, number)->forecast, what_if_at(outlook, number)->id);
}

int64_t outlook_what_if_horizon_ms(const struct outlook *outlook, size_t number)
{
    if (!outlook->has_run || number >= count_what_ifs(outlook))
        return 0;
    const struct forecast *forecast = what_if_at(outlook, number)->forecast;
    return forecast ? forecast_horizon_ms(forecast) : outlook->searched_ms;
}
