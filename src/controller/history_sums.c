#include "controller/history_sums.h"

#include <glib.h>
#include <inttypes.h>

#include "dialect/sge/record.h"
#include "model/condo_tally.h"
#include "model/tally.h"
#include "model/time_tally.h"
#include "model/wire.h"

struct history_sums {
    const SumsWish *wish;
    struct tally tally;
    struct condo_tally condos;
    size_t next_row;

    GHashTable *times_by_keys; /* of the rows below, by their names end to end */
    SumsRow **times;
    size_t time_count;
    struct buf keys;
    struct arena arena;
};

enum err_code history_sums_new(const SumsWish *wish, struct history_sums **sums, struct err *err)
{
    const TallyWish *tally = wish->tally;
    const CondoTallyWish *condos = wish->condos;
    if (!!tally + !!condos + !!wish->times != 1)
        return err_set(err, ERR_INVALID, "name one kind of sums");
    if (condos && (condos->n_bounds_ms < 2 || condos->n_bounds_ms > CONDO_TALLY_MOST_PERIODS + 1))
        return err_set(err, ERR_INVALID, "a report has from 1 to %d periods",
                       CONDO_TALLY_MOST_PERIODS);
    if ((tally && tally->now_ms < 0) || (condos && condos->now_ms < 0))
        return err_set(err, ERR_INVALID, "the present is out of range");
    struct history_sums *made = *sums = xmalloc(sizeof *made);
    *made = (struct history_sums){wish, .times_by_keys = g_hash_table_new(g_str_hash, g_str_equal)};
    if (tally)
        made->tally = (struct tally){tally->since_ms, tally->until_ms, tally->now_ms,
                                     tally->by_size,  tally->gids,     tally->n_gids};
    if (condos)
        made->condos =
            (struct condo_tally){condos->bounds_ms, condos->n_bounds_ms - 1, condos->now_ms};
    return ERR_NONE;
}

void history_sums_free(struct history_sums *sums)
{
    if (!sums)
        return;
    tally_clear(&sums->tally);
    condo_tally_clear(&sums->condos);
    g_hash_table_destroy(sums->times_by_keys);
    buf_free(&sums->keys);
    arena_free(&sums->arena);
    free(sums);
}

static SumsRow *find_times(struct history_sums *sums, const char *const names[TIME_KEYS])
{
    buf_truncate(&sums->keys, 0);
    for (size_t key = 0; key < TIME_KEYS; key++) {
        buf_add_text(&sums->keys, names[key]);
        buf_add_char(&sums->keys, '\n');
    }
    SumsRow *row = g_hash_table_lookup(sums->times_by_keys, sums->keys.data);
    if (row)
        return row;
    struct arena *arena = &sums->arena;
    row = wire_new(arena, &sums_row__descriptor);
    for (size_t key = 0; key < TIME_KEYS; key++)
        ARENA_PUSH(arena, row->names, row->n_names, arena_strdup(arena, names[key]));
    row->n_amounts = TIME_AMOUNTS;
    row->amounts = arena_alloc(arena, TIME_AMOUNTS * sizeof *row->amounts);
    g_hash_table_insert(sums->times_by_keys, arena_strdup(arena, sums->keys.data), row);
    ARENA_PUSH(arena, sums->times, sums->time_count, row);
    return row;
}

static void add_times(struct history_sums *sums, const Job *job)
{
    const TimeTallyWish *wish = sums->wish->times;
    if (!time_tally_counts(job, wish->started_since_ms, wish->started_until_ms))
        return;
    AUTO_FREE char *slots =
        wish->keys & 1U << TIME_KEY_SLOTS ? xasprintf("%" PRIu64, sge_slots(job)) : NULL;
    const char *names[TIME_KEYS];
    time_tally_keys(job, slots, names);
    for (size_t key = 0; key < TIME_KEYS; key++)
        if (!(wish->keys & 1U << key))
            names[key] = "";
    time_tally_add(job, find_times(sums, names)->amounts);
}

void history_sums_add(struct history_sums *sums, const Job *job)
{
    if (sums->wish->tally)
        tally_add(&sums->tally, job);
    else if (sums->wish->condos)
        condo_tally_add(&sums->condos, job);
    else
        add_times(sums, job);
}

SumsRow *history_sums_next(struct history_sums *sums, struct arena *arena)
{
    size_t position = sums->next_row++;
    if (sums->wish->tally)
        return tally_row(&sums->tally, position, arena);
    if (sums->wish->condos)
        return condo_tally_row(&sums->condos, position, arena);
    return position < sums->time_count ? sums->times[position] : NULL;
}
