#include "store/history.h"

#include <glib.h>

#include "store/rows.h"
#include "store/search.h"

#define TEN(tens) \
    "$" #tens "0, $" #tens "1, $" #tens "2, $" #tens "3, $" #tens "4, $" #tens "5, $" #tens \
    "6, $" #tens "7, $" #tens "8, $" #tens "9, "

enum {
    PAGE_ROWS = 50,
    COLUMN_HAS_LATER = COLUMN_CHECKSUM + 1,
};

/* Rows that were fetched together, to spare round trips. */
struct page {
    struct row_list rows;
    size_t next;
};

struct history {
    const struct store_place *place;
    struct history_wish wish;
    struct database *db;   /* NULL while it rests */
    struct search *search; /* NULL if jobs are named, or once it is over */
    GArray *keys;          /* found, in the order wished */
    guint next_key;
    struct page jobs;
    Horizon horizon;
    bool may_be_archived; /* for all that its ids say */
    bool met_leaving_array;
    bool lost_rows;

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

static bool is_hidden(struct history *history, const Job *job)
{
    uint64_t leaving = history->horizon.leaving_array;
    bool hidden = leaving && job->array && job->array->id == leaving;
    history->met_leaving_array |= hidden;
    return hidden;
}

static bool sift(void *context, const Job *gist)
{
    struct history *history = context;
    return !is_hidden(history, gist) && history->wish.sift(history->wish.context, gist);
}

static enum err_code find(struct history *history, struct err *err)
{
    struct history_wish wish = history->wish;
    bool by_id = wish.query->filter && wish.query->filter->n_jobs > 0;
    uint64_t least_unknown_id = 0;
    wish.sift = wish.sift ? sift : NULL;
    wish.context = history;
    TRY(wake(history, err));
    TRY(by_id ? search_by_id(history->db, &wish, history->keys, &least_unknown_id, err)
              : search_new(history->db, &wish, &history->search, err));
    TRY(rows_get_horizon(history->db, &history->horizon, err));
    history->may_be_archived =
        !by_id || (least_unknown_id && least_unknown_id <= history->horizon.job_id);
    return ERR_NONE;
}

enum err_code history_open(const struct store_place *place, struct history_wish wish,
                           struct history **history, struct err *err)
{
    struct history *opened = xmalloc(sizeof *opened);
    *opened = (struct history){place, wish, .keys = g_array_new(false, false, sizeof(int64_t))};
    opened->jobs.rows.columns = COLUMN_HAS_LATER + 1;
    opened->steps.rows.columns = COLUMN_STEP + 1;
    enum err_code code = find(opened, err);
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
    search_free(history->search);
    g_array_unref(history->keys);
    row_list_free(&history->jobs.rows);
    row_list_free(&history->steps.rows);
    free(history);
}

static bool is_used_up(const struct page *page)
{
    return page->next == page->rows.count;
}

static enum err_code fetch_jobs(struct history *history, struct err *err)
{
    static const char sql[] =
        "SELECT " JOB_COLUMNS ", (SELECT 1 FROM jobs later WHERE later.key = jobs.key + 1)"
        " FROM jobs WHERE key IN ($1, $2, $3, $4, $5, $6, $7, $8, $9, " TEN(1) TEN(2) TEN(3)
            TEN(4) "$50) ORDER BY key";
    struct datum keys[PAGE_ROWS];
    size_t count = LESSER(history->keys->len - history->next_key, PAGE_ROWS);
    for (size_t i = 0; i < PAGE_ROWS; i++)
        keys[i] =
            NUMBER(i < count ? g_array_index(history->keys, int64_t, history->next_key++) : -1);
    history->jobs.next = 0;
    TRY(database_fetch(history->db, (struct statement){sql, keys, PAGE_ROWS}, &history->jobs.rows,
                       err));
    history->lost_rows |= history->jobs.rows.count < count;
    return ERR_NONE;
}

/* A job that was requeued after its key was found would otherwise seem to have ended. */
static enum err_code fetch_latest_attempt(struct history *history, int64_t key,
                                          struct row_list *latest, struct err *err)
{
    static const char sql[] = "SELECT " JOB_COLUMNS " FROM jobs WHERE key > $3 AND key < $4"
                              " AND " JOB_IS_IN_PERIOD " ORDER BY key DESC LIMIT 1";
    const ListHistory *query = history->wish.query;
    return database_fetch(history->db,
                          STATEMENT(sql, NUMBER(query->since_ms),
                                    NUMBER(rows_end_ms(query->until_ms)), NUMBER(key),
                                    NUMBER(rows_job_key(rows_key_id(key) + 1, 0))),
                          latest, err);
}

static enum err_code search_on(struct history *history, struct err *err)
{
    g_array_set_size(history->keys, 0);
    history->next_key = 0;
    if (!search_is_over(history->search))
        return search_next(history->search, history->db, history->keys, err);
    g_clear_pointer(&history->search, search_free);
    /* What was archived during the search is missing from it too. */
    return rows_get_horizon(history->db, &history->horizon, err);
}

bool history_is_over(const struct history *history)
{
    return is_used_up(&history->jobs) && history->next_key == history->keys->len &&
           !history->search;
}

enum err_code history_try_next(struct history *history, struct arena *arena, Job **job,
                               struct err *err)
{
    *job = NULL;
    struct page *page = &history->jobs;
    if (history_is_over(history))
        return ERR_NONE;
    TRY(wake(history, err));
    if (is_used_up(page) && history->next_key == history->keys->len)
        TRY(search_on(history, err));
    if (is_used_up(page) && history->next_key < history->keys->len)
        TRY(fetch_jobs(history, err));
    if (is_used_up(page))
        return ERR_NONE;
    size_t turn = page->next++;
    const struct datum *row =
        page->rows.rows[history->wish.descending ? page->rows.count - 1 - turn : turn];
    AUTO_ROW_LIST struct row_list latest = {COLUMN_CHECKSUM + 1};
    if (row[COLUMN_HAS_LATER].number && !history->wish.query->every_attempt)
        TRY(fetch_latest_attempt(history, row[COLUMN_KEY].number, &latest, err));
    row = latest.count ? latest.rows[0] : row;
    history->job = row[COLUMN_KEY].number;
    history->steps.next = history->steps.rows.count;
    history->next_step = 0;
    history->has_more_steps = true;
    TRY(rows_read_job(history->db, row, arena, job, err));
    if (is_hidden(history, *job))
        *job = NULL;
    return ERR_NONE;
}

enum err_code history_next(struct history *history, struct arena *arena, Job **job, struct err *err)
{
    do {
        TRY(history_try_next(history, arena, job, err));
    } while (!*job && !history_is_over(history));
    return ERR_NONE;
}

int64_t history_archived_until_ms(const struct history *history)
{
    bool reaches_archives =
        history->may_be_archived && history->wish.query->since_ms <= history->horizon.end_ms;
    return reaches_archives || history->met_leaving_array || history->lost_rows
               ? history->horizon.end_ms
               : 0;
}

bool history_was_whole(const struct history *history)
{
    return !history->lost_rows;
}

enum err_code history_next_step(struct history *history, struct arena *arena, Step **step,
                                struct err *err)
{
    static const char sql[] =
        "SELECT " STEP_COLUMNS " FROM steps WHERE job = $1 AND id >= $2 ORDER BY id LIMIT $3";
    *step = NULL;
    struct page *page = &history->steps;
    TRY(wake(history, err));
    if (is_used_up(page) && history->has_more_steps) {
        page->next = 0;
        TRY(database_fetch(
            history->db,
            STATEMENT(sql, NUMBER(history->job), NUMBER(history->next_step), NUMBER(PAGE_ROWS)),
            &page->rows, err));
        history->has_more_steps = page->rows.count == PAGE_ROWS;
    }
    if (is_used_up(page))
        return ERR_NONE;
    const struct datum *row = page->rows.rows[page->next++];
    history->next_step = row[COLUMN_STEP].number + 1;
    return rows_read_step(history->db, row, arena, step, err);
}
