#include "store/history.h"

#include <glib.h>

#include "store/database.h"

#define IN_WINDOW " end_ms >= ?1 AND submit_ms <= ?2"

struct history {
    sqlite3 *db;
    sqlite3_stmt *get;
    bool every_attempt;
    GArray *keys; /* ascending */
    guint next;
    sqlite3_stmt *get_step;
    int64_t next_step;
};

struct search {
    struct history *history;
    const ListHistory *query;
    sqlite3_stmt *statement;
};

static enum err_code collect(const struct search *search, int64_t subject, struct err *err)
{
    AUTO_RESET sqlite3_stmt *row = search->statement;
    sqlite3_bind_int64(row, 1, search->query->since_ms);
    sqlite3_bind_int64(row, 2, search->query->until_ms ? search->query->until_ms : INT64_MAX);
    sqlite3_bind_int64(row, 3, subject);
    for (;;) {
        bool found = false;
        TRY(database_step(row, &found, err));
        if (!found)
            return ERR_NONE;
        int64_t key = sqlite3_column_int64(row, 0);
        g_array_append_val(search->history->keys, key);
    }
}

static enum err_code find_by_id(struct search *search, const JobFilter *filter, struct err *err)
{
    TRY(database_prepare(search->history->db,
                         "SELECT key FROM jobs WHERE array_id = ?3 AND" IN_WINDOW
                         " UNION ALL SELECT key FROM jobs"
                         " WHERE key >= ?3 << ?4 AND key < (?3 + 1) << ?4 AND" IN_WINDOW,
                         &search->statement, err));
    sqlite3_bind_int(search->statement, 4, ATTEMPT_BITS);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (size_t i = 0; i < filter->n_jobs; i++)
        if (filter->jobs[i]->id < LARGEST_JOB_ID && g_hash_table_add(seen, &filter->jobs[i]->id))
            TRY(collect(search, (int64_t)filter->jobs[i]->id, err));
    return ERR_NONE;
}

/* Everyone's jobs are found user by user, which spares every commit an index on time alone. */
static enum err_code find_by_user(struct search *search, const JobFilter *filter, struct err *err)
{
    sqlite3 *db = search->history->db;
    TRY(database_prepare(db, "SELECT key FROM jobs WHERE uid = ?3 AND" IN_WINDOW,
                         &search->statement, err));
    AUTO_FINALIZE sqlite3_stmt *next_user = NULL;
    TRY(database_prepare(db, "SELECT uid FROM jobs WHERE uid > ?1 ORDER BY uid LIMIT 1", &next_user,
                         err));
    g_autoptr(GHashTable) wanted = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; filter && i < filter->n_uids; i++)
        g_hash_table_add(wanted, GUINT_TO_POINTER(filter->uids[i]));
    for (int64_t uid = -1;;) {
        bool found = false;
        sqlite3_reset(next_user);
        sqlite3_bind_int64(next_user, 1, uid);
        TRY(database_step(next_user, &found, err));
        if (!found || sqlite3_column_int64(next_user, 0) <= uid)
            return ERR_NONE;
        uid = sqlite3_column_int64(next_user, 0);
        if (g_hash_table_size(wanted) == 0 || g_hash_table_contains(wanted, GUINT_TO_POINTER(uid)))
            TRY(collect(search, uid, err));
    }
}

static int compare_keys(const void *a, const void *b)
{
    return COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

static enum err_code find(struct history *history, const char *folder, const ListHistory *query,
                          struct err *err)
{
    TRY(database_open(folder, SQLITE_OPEN_READONLY, &history->db, err));
    TRY(database_prepare(history->db, "SELECT key, body, checksum FROM jobs WHERE key = ?1",
                         &history->get, err));
    TRY(database_prepare(history->db,
                         "SELECT job, body, checksum, id FROM steps WHERE job = ?1 AND id >= ?2"
                         " ORDER BY id LIMIT 1",
                         &history->get_step, err));
    struct search search = {history, query};
    enum err_code code = query->filter && query->filter->n_jobs > 0
                             ? find_by_id(&search, query->filter, err)
                             : find_by_user(&search, query->filter, err);
    sqlite3_finalize(search.statement);
    g_array_sort(history->keys, compare_keys);
    return code;
}

enum err_code history_open(const char *folder, const ListHistory *query, struct history **history,
                           struct err *err)
{
    struct history *opened = xmalloc(sizeof *opened);
    *opened = (struct history){.every_attempt = query->every_attempt,
                               .keys = g_array_new(false, false, sizeof(int64_t))};
    enum err_code code = find(opened, folder, query, err);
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
    sqlite3_finalize(history->get);
    sqlite3_finalize(history->get_step);
    sqlite3_close(history->db);
    g_array_unref(history->keys);
    free(history);
}

static bool is_superseded(const struct history *history, guint position)
{
    if (position + 1 == history->keys->len)
        return false;
    int shift = history->every_attempt ? 0 : ATTEMPT_BITS;
    const int64_t *key = &g_array_index(history->keys, int64_t, position);
    return key[0] >> shift == key[1] >> shift;
}

enum err_code history_next(struct history *history, struct arena *arena, Job **job, struct err *err)
{
    *job = NULL;
    if (history->next == history->keys->len)
        return ERR_NONE;
    while (is_superseded(history, history->next))
        history->next++;
    AUTO_RESET sqlite3_stmt *row = history->get;
    sqlite3_bind_int64(row, 1, g_array_index(history->keys, int64_t, history->next));
    history->next++;
    history->next_step = 0;
    TRY(database_step(row, NULL, err));
    return database_read_job(row, arena, job, err);
}

enum err_code history_next_step(struct history *history, struct arena *arena, Step **step,
                                struct err *err)
{
    *step = NULL;
    AUTO_RESET sqlite3_stmt *row = history->get_step;
    sqlite3_bind_int64(row, 1, g_array_index(history->keys, int64_t, history->next - 1));
    sqlite3_bind_int64(row, 2, history->next_step);
    bool found = false;
    TRY(database_step(row, &found, err));
    if (!found)
        return ERR_NONE;
    history->next_step = sqlite3_column_int64(row, 3) + 1;
    return database_read_step(row, arena, step, err);
}
