#include "sched/forecast.h"

#include <glib.h>

#include "base/alloc.h"
#include "model/job.h"

#define YEAR_MS (INT64_C(365) * 24 * 3600 * 1000)

struct release {
    int64_t at_ms;
    size_t node;
    struct amount amount;
    struct demand_licence licence; /* in place of those two, if it has a count */
};

struct forecast {
    struct pool *pool;
    struct pool *empty;
    const struct bitmap *usable;
    int64_t at_ms;
    GSequence *releases; /* soonest first */
};

struct forecast *forecast_new(const struct pool *pool, const struct bitmap *usable, int64_t now_ms)
{
    struct forecast *forecast = xmalloc(sizeof *forecast);
    *forecast = (struct forecast){pool_copy(pool), pool_new(pool->site), usable, now_ms,
                                  g_sequence_new(free)};
    return forecast;
}

void forecast_free(struct forecast *forecast)
{
    pool_free(forecast->pool);
    pool_free(forecast->empty);
    g_sequence_free(forecast->releases);
    free(forecast);
}

static int compare_releases(const void *a, const void *b, UNUSED void *context)
{
    return COMPARE(((const struct release *)a)->at_ms, ((const struct release *)b)->at_ms);
}

static void add_release(struct forecast *forecast, struct release release, int64_t end_ms)
{
    struct release *kept = xmalloc(sizeof *kept);
    *kept = release;
    kept->at_ms = end_ms ? end_ms : forecast->at_ms + YEAR_MS;
    g_sequence_insert_sorted(forecast->releases, kept, compare_releases, NULL);
}

void forecast_release(struct forecast *forecast, size_t node, struct amount amount, int64_t end_ms)
{
    add_release(forecast, (struct release){.node = node, .amount = amount}, end_ms);
}

void forecast_release_licence(struct forecast *forecast, struct demand_licence licence,
                              int64_t end_ms)
{
    add_release(forecast, (struct release){.licence = licence}, end_ms);
}

static const struct release *next_release(const struct forecast *forecast)
{
    GSequenceIter *first = g_sequence_get_begin_iter(forecast->releases);
    return g_sequence_iter_is_end(first) ? NULL : g_sequence_get(first);
}

static void advance(struct forecast *forecast, int64_t to_ms)
{
    forecast->at_ms = GREATER(forecast->at_ms, to_ms);
    const struct release *release = NULL;
    while ((release = next_release(forecast)) && release->at_ms <= forecast->at_ms) {
        if (release->licence.count)
            pool_add_licences(forecast->pool, release->licence.position, release->licence.count);
        else
            pool_give_back(forecast->pool, release->node, release->amount);
        g_sequence_remove(g_sequence_get_begin_iter(forecast->releases));
    }
}

int64_t forecast_start(struct forecast *forecast, const struct demand *demand, int64_t earliest_ms,
                       struct seating *seating)
{
    if (!place(demand, forecast->empty, forecast->usable, NULL))
        return 0;
    advance(forecast, earliest_ms);
    while (!place_licences(demand, forecast->pool, NULL) ||
           !place(demand, forecast->pool, forecast->usable, seating)) {
        const struct release *release = next_release(forecast);
        if (!release)
            return 0;
        advance(forecast, release->at_ms);
    }
    bool limited = demand->time_limit_s != TIME_UNLIMITED;
    int64_t end_ms = limited ? forecast->at_ms + demand->time_limit_s * 1000 : 0;
    for (size_t i = 0; i < seating->count; i++) {
        const struct seat *seat = &seating->seats[i];
        pool_take(forecast->pool, seat->node, seat->amount);
        forecast_release(forecast, seat->node, seat->amount, end_ms);
    }
    for (size_t i = 0; i < demand->licence_count; i++) {
        pool_add_licences(forecast->pool, demand->licences[i].position, -demand->licences[i].count);
        forecast_release_licence(forecast, demand->licences[i], end_ms);
    }
    return forecast->at_ms;
}
