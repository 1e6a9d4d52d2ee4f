#include "core/outlook.h"

#include "core/dispatch.h"
#include "core/prospects.h"

/* The forecast of a long queue is dear, and one change makes little difference to it. So it serves
 * for a while: a second for each so many jobs. */
enum {
    JOBS_A_STALE_SECOND = 10000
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
    struct snapshot *snapshot;
    uint64_t id;
    struct forecast *forecast;
};

struct outlook {
    struct prognosis *prognosis; /* NULL unless it was asked for */
    GArray *what_ifs;
    bool has_run;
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

static bool still_serves(const struct core *core, const struct prognosis *prognosis)
{
    if (prognosis->queue_version == queue_version(core->queue) &&
        prognosis->job_changes == core->job_changes)
        return true;
    return (uint64_t)(core->now_ms - prognosis->made_ms) <
           prognosis->job_count / JOBS_A_STALE_SECOND * 1000;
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

void outlook_free(struct outlook *outlook)
{
    if (!outlook)
        return;
    for (size_t i = 0; i < count_what_ifs(outlook); i++) {
        snapshot_release(what_if_at(outlook, i)->snapshot);
        forecast_free(what_if_at(outlook, i)->forecast);
    }
    if (outlook->what_ifs)
        g_array_unref(outlook->what_ifs);
    release(outlook->prognosis);
    free(outlook);
}

void outlook_ask(struct outlook *outlook, struct core *core)
{
    if (!outlook->prognosis)
        outlook->prognosis = g_atomic_rc_box_acquire(current_prognosis(core));
}

void outlook_ask_what_if(struct outlook *outlook, struct core *core,
                         const struct prospect *prospect)
{
    if (!outlook->what_ifs)
        outlook->what_ifs = g_array_new(false, false, sizeof(struct what_if));
    struct what_if what_if = {snapshot_suppose(current_prognosis(core)->snapshot, prospect),
                              prospect->entry.id};
    g_array_append_val(outlook->what_ifs, what_if);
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
    for (size_t i = 0; i < count_what_ifs(outlook); i++)
        what_if_at(outlook, i)->forecast = forecast_run(what_if_at(outlook, i)->snapshot);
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
    if (!outlook->has_run || number >= count_what_ifs(outlook))
        return NULL;
    return forecast_find(what_if_at(outlook, number)->forecast, what_if_at(outlook, number)->id);
}

int64_t outlook_what_if_horizon_ms(const struct outlook *outlook, size_t number)
{
    if (!outlook->has_run || number >= count_what_ifs(outlook))
        return 0;
    return forecast_horizon_ms(what_if_at(outlook, number)->forecast);
}
