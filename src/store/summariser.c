#include "store/summariser.h"

#include "base/compare.h"
#include "store/rows.h"
#include "store/summary.h"

enum {
    WORTH_A_REWRITE = 128, /* attempts, on average over the blocks that wait */
    MOST_LOOSE = 1 << 17,
};

struct backlog {
    int64_t block;
    int64_t count;
};

struct summariser {
    GHashTable *by_block; /* it owns the backlogs */
    GQueue oldest_first;
    int64_t total;

    /* Since it last caught up. */
    int64_t retired;
    GArray *dropped;
};

struct summariser *summariser_new(void)
{
    struct summariser *summariser = xcalloc(1, sizeof *summariser);
    summariser->by_block = g_hash_table_new_full(g_int64_hash, g_int64_equal, free, NULL);
    summariser->dropped = g_array_new(false, false, sizeof(int64_t));
    return summariser;
}

void summariser_free(struct summariser *summariser)
{
    if (!summariser)
        return;
    g_queue_clear(&summariser->oldest_first);
    g_hash_table_destroy(summariser->by_block);
    g_array_unref(summariser->dropped);
    free(summariser);
}

static void add_backlog(struct summariser *summariser, int64_t block, int64_t count)
{
    struct backlog *backlog = g_hash_table_lookup(summariser->by_block, &block);
    if (!backlog) {
        backlog = xmalloc(sizeof *backlog);
        *backlog = (struct backlog){block};
        g_hash_table_add(summariser->by_block, backlog);
        g_queue_push_tail(&summariser->oldest_first, backlog);
    }
    backlog->count += count;
    summariser->total += count;
}

static enum err_code take_backlog(void *summariser, const struct datum *row, UNUSED struct err *err)
{
    add_backlog(summariser, row[0].number, row[1].number);
    return ERR_NONE;
}

enum err_code summariser_resume(struct summariser *summariser, struct database *db, struct err *err)
{
    static const char sql[] = "SELECT block, count(*) FROM loose_jobs WHERE stage = " STAGE_RETIRED
                              " GROUP BY block ORDER BY block";
    return database_select(db, BARE(sql), take_backlog, summariser, err);
}

void summariser_note(struct summariser *summariser, const struct change *change)
{
    int64_t key = rows_job_key(change->job.id, change->job.attempt);
    if (change->kind == CHANGE_DROP_JOB) {
        g_array_append_val(summariser->dropped, key);
    } else if (change->kind == CHANGE_RETIRE_JOB) {
        add_backlog(summariser, key >> BLOCK_BITS, 1);
        summariser->retired++;
    }
}

static enum err_code remove_dropped(GArray *dropped, struct database *db, struct err *err)
{
    g_array_sort(dropped, compare_int64);
    const int64_t *keys = (const int64_t *)dropped->data;
    for (guint first = 0, end = 0; first < dropped->len; first = end) {
        int64_t block = keys[first] >> BLOCK_BITS;
        while (end < dropped->len && keys[end] >> BLOCK_BITS == block)
            end++;
        TRY(summary_update(db, block, (struct summary_change){INT64_MAX, &keys[first], end - first},
                           err));
    }
    return ERR_NONE;
}

static bool has_enough(const struct summariser *summariser)
{
    return summariser->total >
           LESSER((int64_t)summariser->oldest_first.length * WORTH_A_REWRITE, MOST_LOOSE);
}

enum err_code summariser_catch_up(struct summariser *summariser, struct database *db,
                                  struct err *err)
{
    TRY(remove_dropped(summariser->dropped, db, err));
    for (int64_t allowance = 2 * summariser->retired; allowance > 0 && has_enough(summariser);) {
        /* A whole block would hold up the commit's callers for ten milliseconds. */
        int64_t most = GREATER(allowance, WORTH_A_REWRITE);
        struct backlog *oldest = g_queue_peek_head(&summariser->oldest_first);
        int64_t block = oldest->block;
        int64_t taken = LESSER(oldest->count, most);
        oldest->count -= taken;
        if (oldest->count == 0)
            g_hash_table_remove(summariser->by_block, g_queue_pop_head(&summariser->oldest_first));
        summariser->total -= taken;
        allowance -= GREATER(taken, WORTH_A_REWRITE);
        TRY(summary_update(db, block, (struct summary_change){most}, err));
    }
    summariser_start_over(summariser);
    return ERR_NONE;
}

void summariser_start_over(struct summariser *summariser)
{
    summariser->retired = 0;
    g_array_set_size(summariser->dropped, 0);
}
