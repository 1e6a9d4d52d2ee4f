#include "store/history.h"

#include <glib.h>

#include "base/compare.h"
#include "model/wire.h"
#include "store/rows.h"

#define IN_WINDOW " end_ms >= $1 AND submit_ms <= $2"
#define TEN(tens) \
    "$" #tens "0, $" #tens "1, $" #tens "2, $" #tens "3, $" #tens "4, $" #tens "5, $" #tens \
    "6, $" #tens "7, $" #tens "8, $" #tens "9, "

enum {
    PAGE_ROWS = 50
};

/* Rows that were fetched together, to spare round trips. */
struct page {
    struct arena arena;
    struct datum rows[PAGE_ROWS][COLUMN_STEP + 1];
    size_t columns;
    size_t count;
    size_t next;
};

struct history {
    const struct store_place *place;
    struct database *db; /* NULL while it rests */
    GArray *keys;        /* ascending */
    guint next_key;
    struct page jobs;
    Horizon horizon;
    uint64_t least_unknown_id; /* of those asked for; 0 if all were found */
    bool reaches_archives;
    guint fetched;

    int64_t job; /* the key that was last given */
    struct page steps;
    int64_t next_step;
    bool has_more_steps;
};

static enum err_code wake(struct history *history, struct err *err)
{
    return history->db ? ERR_NONE : database_open(history->place, DATABASE_READ, &history->db, err);
}

void history_rest(struct history *history)
{
    if (history->db && !history->db->driver->is_local)
        database_close(&history->db);
}

static int64_t until_ms(const ListHistory *query)
{
    return query->until_ms ? query->until_ms : INT64_MAX;
}

static enum err_code find_by_id(struct history *history, const ListHistory *query, struct err *err)
{
    static const char sql[] =
        "SELECT key FROM jobs WHERE array_id = $3 AND" IN_WINDOW " UNION ALL SELECT key FROM jobs"
        " WHERE key >= $4 AND key < $5 AND" IN_WINDOW;
    g_autoptr(GHashTable) seen = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (size_t i = 0; i < query->filter->n_jobs; i++) {
        uint64_t *id = &query->filter->jobs[i]->id;
        if (*id >= LARGEST_JOB_ID || !g_hash_table_add(seen, id))
            continue;
        guint found = history->keys->len;
        TRY(database_numbers(history->db,
                             STATEMENT(sql, NUMBER(query->since_ms), NUMBER(until_ms(query)),
                                       NUMBER(*id), NUMBER(rows_job_key(*id, 0)),
                                       NUMBER(rows_job_key(*id + 1, 0))),
                             history->keys, err));
        if (found == history->keys->len &&
            (!history->least_unknown_id || *id < history->least_unknown_id))
            history->least_unknown_id = *id;
    }
    return ERR_NONE;
}

/* Everyone's jobs are found user by user, which spares every commit an index on time alone. */
static enum err_code find_by_user(struct history *history, const ListHistory *query,
                                  struct err *err)
{
    static const char users_sql[] =
        "WITH RECURSIVE users (uid) AS (SELECT min(uid) FROM jobs UNION"
        " SELECT (SELECT min(uid) FROM jobs WHERE jobs.uid > users.uid) FROM users"
        " WHERE uid IS NOT NULL) SELECT uid FROM users WHERE uid IS NOT NULL";
    static const char sql[] = "SELECT key FROM jobs WHERE uid = $3 AND" IN_WINDOW;
    g_autoptr(GArray) users = g_array_new(false, false, sizeof(int64_t));
    TRY(database_numbers(history->db, BARE(users_sql), users, err));
    g_autoptr(GHashTable) wanted = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; query->filter && i < query->filter->n_uids; i++)
        g_hash_table_add(wanted, GUINT_TO_POINTER(query->filter->uids[i]));
    for (guint i = 0; i < users->len; i++) {
        int64_t uid = g_array_index(users, int64_t, i);
        if (g_hash_table_size(wanted) > 0 && !g_hash_table_contains(wanted, GUINT_TO_POINTER(uid)))
            continue;
        TRY(database_numbers(
            history->db,
            STATEMENT(sql, NUMBER(query->since_ms), NUMBER(until_ms(query)), NUMBER(uid)),
            history->keys, err));
    }
    return ERR_NONE;
}

static void drop_superseded(GArray *keys, bool every_attempt)
{
    int shift = every_attempt ? 0 : ATTEMPT_BITS;
    int64_t *key = (int64_t *)keys->data;
    guint kept = 0;
    for (guint i = 0; i < keys->len; i++)
        if (i + 1 == keys->len || key[i] >> shift != key[i + 1] >> shift)
            key[kept++] = key[i];
    g_array_set_size(keys, kept);
}

static enum err_code find(struct history *history, const ListHistory *query, struct err *err)
{
    TRY(wake(history, err));
    bool by_id = query->filter && query->filter->n_jobs > 0;
    TRY(by_id ? find_by_id(history, query, err) : find_by_user(history, query, err));
    const Horizon *horizon = &history->horizon;
    TRY(rows_get_horizon(history->db, &history->horizon, err));
    history->reaches_archives =
        query->since_ms <= horizon->end_ms &&
        (!by_id || (history->least_unknown_id && history->least_unknown_id <= horizon->job_id));
    g_array_sort(history->keys, compare_int64);
    drop_superseded(history->keys, query->every_attempt);
    return ERR_NONE;
}

enum err_code history_open(const struct store_place *place, const ListHistory *query,
                           struct history **history, struct err *err)
{
    struct history *opened = xcalloc(1, sizeof *opened);
    opened->place = place;
    opened->keys = g_array_new(false, false, sizeof(int64_t));
    opened->jobs.columns = COLUMN_CHECKSUM + 1;
    opened->steps.columns = COLUMN_STEP + 1;
    enum err_code code = find(opened, query, err);
    if (code)
        history_close(opened);
    else
        *history = opened;
    return code;
}

void history_close(struct history *history)
{
    if (!history)
        return;
    database_close(&history->db);
    g_array_unref(history->keys);
    arena_free(&history->jobs.arena);
    arena_free(&history->steps.arena);
    free(history);
}

static enum err_code keep_row(void *context, const struct datum *row, struct err *err)
{
    struct page *page = context;
    if (page->count == PAGE_ROWS)
        return err_set(err, ERR_DAMAGED, "the store is damaged: it holds a job twice");
    struct datum *kept = page->rows[page->count++];
    for (size_t i = 0; i < page->columns; i++)
        kept[i] = row[i];
    struct bytes *body = &kept[COLUMN_BODY].bytes;
    body->data = arena_copy(&page->arena, body->data, body->length);
    return ERR_NONE;
}

static enum err_code turn_page(struct history *history, struct page *page, struct statement query,
                               struct err *err)
{
    arena_free(&page->arena);
    page->count = page->next = 0;
    return database_select(history->db, query, keep_row, page, err);
}

static enum err_code fetch_jobs(struct history *history, struct err *err)
{
    static const char sql[] =
        "SELECT " JOB_COLUMNS " FROM jobs WHERE key IN ($1, $2, $3, $4, $5, $6, $7, $8, $9, " TEN(1)
            TEN(2) TEN(3) TEN(4) "$50) ORDER BY key";
    struct datum keys[PAGE_ROWS];
    for (size_t i = 0; i < PAGE_ROWS; i++)
        keys[i] = history->next_key < history->keys->len
                      ? NUMBER(g_array_index(history->keys, int64_t, history->next_key++))
                      : NUMBER(-1);
    return turn_page(history, &history->jobs, (struct statement){sql, keys, PAGE_ROWS}, err);
}

static enum err_code next_row(struct history *history, struct arena *arena, Job **job,
                              struct err *err)
{
    *job = NULL;
    struct page *page = &history->jobs;
    TRY(wake(history, err));
    while (page->next == page->count) {
        if (history->next_key == history->keys->len)
            return ERR_NONE;
        TRY(fetch_jobs(history, err));
    }
    const struct datum *row = page->rows[page->next++];
    history->fetched++;
    history->job = row[COLUMN_KEY].number;
    history->steps.count = history->steps.next = 0;
    history->next_step = 0;
    history->has_more_steps = true;
    return rows_read_job(history->db, row, arena, job, err);
}

enum err_code history_next(struct history *history, struct arena *arena, Job **job, struct err *err)
{
    for (;;) {
        AUTO_ARENA struct arena passed = {0};
        TRY(next_row(history, history->horizon.leaving_array ? &passed : arena, job, err));
        if (!*job || !history->horizon.leaving_array)
            return ERR_NONE;
        if (!(*job)->array || (*job)->array->id != history->horizon.leaving_array) {
            *job = wire_copy(arena, *job);
            return ERR_NONE;
        }
        history->reaches_archives = true;
    }
}

int64_t history_archived_until_ms(const struct history *history)
{
    return history->reaches_archives || !history_was_whole(history) ? history->horizon.end_ms : 0;
}

bool history_was_whole(const struct history *history)
{
    return history->fetched == history->keys->len;
}

enum err_code history_next_step(struct history *history, struct arena *arena, Step **step,
                                struct err *err)
{
    static const char sql[] =
        "SELECT " STEP_COLUMNS " FROM steps WHERE job = $1 AND id >= $2 ORDER BY id LIMIT $3";
    *step = NULL;
    struct page *page = &history->steps;
    TRY(wake(history, err));
    if (page->next == page->count && history->has_more_steps) {
        TRY(turn_page(
            history, page,
            STATEMENT(sql, NUMBER(history->job), NUMBER(history->next_step), NUMBER(PAGE_ROWS)),
            err));
        history->has_more_steps = page->count == PAGE_ROWS;
    }
    if (page->next == page->count)
        return ERR_NONE;
    const struct datum *row = page->rows[page->next++];
    history->next_step = row[COLUMN_STEP].number + 1;
    return rows_read_step(history->db, row, arena, step, err);
}
