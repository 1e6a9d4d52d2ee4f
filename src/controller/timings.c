#include "controller/timings.h"

#include <glib.h>

#include "base/clock.h"
#include "model/wire.h"

/* So that the answer fits in a frame, whatever uids a node vouches for. */
enum {
    MOST_ROWS = 10000
};

struct timings {
    int64_t since_ms;
    Timing cycles;
    Timing commits;
    uint64_t changes;
    GHashTable *by_kind; /* of Timings */
    GHashTable *by_user;
};

struct timings *timings_new(void)
{
    struct timings *timings = xcalloc(1, sizeof *timings);
    timings->by_kind = g_hash_table_new_full(NULL, NULL, NULL, free);
    timings->by_user = g_hash_table_new_full(NULL, NULL, NULL, free);
    timings_reset(timings);
    return timings;
}

void timings_free(struct timings *timings)
{
    g_hash_table_destroy(timings->by_kind);
    g_hash_table_destroy(timings->by_user);
    free(timings);
}

void timings_reset(struct timings *timings)
{
    g_hash_table_remove_all(timings->by_kind);
    g_hash_table_remove_all(timings->by_user);
    *timings = (struct timings){clock_wall_ms(),  TIMING__INIT,    TIMING__INIT, 0,
                                timings->by_kind, timings->by_user};
}

static void note(Timing *timing, int64_t took_us)
{
    timing->count++;
    timing->last_us = (uint64_t)took_us;
    timing->total_us += timing->last_us;
    timing->most_us = GREATER(timing->most_us, timing->last_us);
}

void timings_note_cycle(struct timings *timings, int64_t took_us)
{
    note(&timings->cycles, took_us);
}

void timings_note_commit(struct timings *timings, size_t changes, int64_t took_us)
{
    note(&timings->commits, took_us);
    timings->changes += changes;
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

void timings_note_call(struct timings *timings, uint32_t kind, uint32_t uid, int64_t took_us)
{
    note_under(timings->by_kind, kind, took_us);
    note_under(timings->by_user, uid, took_us);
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

void timings_read(const struct timings *timings, Statistics *statistics, struct arena *arena)
{
    statistics->since_ms = timings->since_ms;
    statistics->cycles = wire_copy(arena, &timings->cycles);
    statistics->commits = wire_copy(arena, &timings->commits);
    statistics->changes_committed = timings->changes;
    statistics->n_calls_by_kind = list(timings->by_kind, &statistics->calls_by_kind, arena);
    statistics->n_calls_by_user = list(timings->by_user, &statistics->calls_by_user, arena);
}
