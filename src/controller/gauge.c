#include "controller/gauge.h"

#include <glib.h>

#include "base/clock.h"
#include "model/wire.h"

/* So that the answer fits in a frame, whatever uids a node vouches for. */
enum {
    MOST_ROWS = 10000
};

struct gauge {
    int64_t since_ms;
    Timing cycles;
    Timing commits;
    uint64_t changes;
    GHashTable *by_kind; /* of Timings */
    GHashTable *by_user;
};

struct gauge *gauge_new(void)
{
    struct gauge *gauge = xcalloc(1, sizeof *gauge);
    gauge->by_kind = g_hash_table_new_full(NULL, NULL, NULL, free);
    gauge->by_user = g_hash_table_new_full(NULL, NULL, NULL, free);
    gauge_reset(gauge);
    return gauge;
}

void gauge_free(struct gauge *gauge)
{
    g_hash_table_destroy(gauge->by_kind);
    g_hash_table_destroy(gauge->by_user);
    free(gauge);
}

void gauge_reset(struct gauge *gauge)
{
    g_hash_table_remove_all(gauge->by_kind);
    g_hash_table_remove_all(gauge->by_user);
    *gauge = (struct gauge){clock_wall_ms(), TIMING__INIT,  TIMING__INIT, 0,
                            gauge->by_kind,  gauge->by_user};
}

static void note(Timing *timing, int64_t took_us)
{
    timing->count++;
    timing->last_us = (uint64_t)took_us;
    timing->total_us += timing->last_us;
    timing->most_us = GREATER(timing->most_us, timing->last_us);
}

void gauge_note_cycle(struct gauge *gauge, int64_t took_us)
{
    note(&gauge->cycles, took_us);
}

void gauge_note_commit(struct gauge *gauge, size_t changes, int64_t took_us)
{
    note(&gauge->commits, took_us);
    gauge->changes += changes;
}

static void note_under(GHashTable *table, uint32_t id, int64_t took_us)
{
    Timing *timing = g_hash_table_lookup(table, GUINT_TO_POINTER(id));
    if (!timing && g_hash_table_size(table) < MOST_ROWS) {
        timing = xmalloc(sizeof *timing);
        timing__init(timing);
        g_hash_table_insert(table, GUINT_TO_POINTER(id), timing);
    }
    if (timing)
        note(timing, took_us);
}

void gauge_note_call(struct gauge *gauge, uint32_t kind, uint32_t uid, int64_t took_us)
{
    note_under(gauge->by_kind, kind, took_us);
    note_under(gauge->by_user, uid, took_us);
}

static size_t list(GHashTable *table, CallCount ***rows, struct arena *arena)
{
    size_t count = 0;
    GHashTableIter each;
    g_hash_table_iter_init(&each, table);
    for (void *id = NULL, *timing = NULL; g_hash_table_iter_next(&each, &id, &timing);) {
        CallCount *row = wire_new(arena, &call_count__descriptor);
        row->id = GPOINTER_TO_UINT(id);
        row->timing = wire_copy(arena, timing);
        ARENA_PUSH(arena, *rows, count, row);
    }
    return count;
}

void gauge_read(const struct gauge *gauge, Statistics *statistics, struct arena *arena)
{
    statistics->since_ms = gauge->since_ms;
    statistics->cycles = wire_copy(arena, &gauge->cycles);
    statistics->commits = wire_copy(arena, &gauge->commits);
    statistics->changes_committed = gauge->changes;
    statistics->n_calls_by_kind = list(gauge->by_kind, &statistics->calls_by_kind, arena);
    statistics->n_calls_by_user = list(gauge->by_user, &statistics->calls_by_user, arena);
}
