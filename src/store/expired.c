#include "store/expired.h"

#include "model/job.h"
#include "store/rows.h"

enum {
    MOST_FAMILIES = 1 << 20 /* in one search */
};

struct family {
    const struct expired *expired;
    GArray *keys;
    bool stays;
};

void expired_free(struct expired *expired)
{
    g_clear_pointer(&expired->families, g_array_unref);
    g_clear_pointer(&expired->needed, g_hash_table_destroy);
}

struct needs {
    const struct database *db;
    GHashTable *ids;
};

static enum err_code note_needs(void *context, const struct datum *row, struct err *err)
{
    const struct needs *needs = context;
    AUTO_ARENA struct arena arena = {0};
    Job *job = NULL;
    TRY(rows_read_job(needs->db, row, &arena, &job, err));
    if (job_state_is_final(job->state) || !job->dependencies)
        return ERR_NONE;
    for (size_t i = 0; i < job->dependencies->n_terms; i++)
        g_hash_table_add(needs->ids, GSIZE_TO_POINTER(job->dependencies->terms[i]->job_id));
    return ERR_NONE;
}

/* User by user, since the index on the time of ending begins with the user. */
static enum err_code search(struct expired *expired, struct database *db, struct err *err)
{
    _Static_assert(ATTEMPT_BITS == 20, "the query shifts by it");
    static const char user_sql[] = "SELECT uid FROM jobs WHERE uid > $1 ORDER BY uid LIMIT 1";
    static const char sql[] = "SELECT DISTINCT coalesce(array_id * 2 + 1, (key >> 20) * 2)"
                              " FROM jobs WHERE uid = $1 AND end_ms < $2 LIMIT $3";
    static const char live_sql[] = "SELECT " JOB_COLUMNS " FROM jobs WHERE live = 1";
    expired_free(expired);
    GArray *families = expired->families = g_array_new(false, false, sizeof(int64_t));
    expired->needed = g_hash_table_new(NULL, NULL);
    expired->next = 0;
    expired->may_find_more = false;
    for (int64_t uid = -1; families->len < MOST_FAMILIES;) {
        int64_t last = uid;
        TRY(database_number(db, STATEMENT(user_sql, NUMBER(last)), &uid, err));
        if (uid == last)
            break;
        TRY(database_numbers(db,
                             STATEMENT(sql, NUMBER(uid), NUMBER(expired->before_ms),
                                       NUMBER(MOST_FAMILIES - families->len)),
                             families, err));
    }
    if (families->len == 0)
        return ERR_NONE;
    return database_select(db, BARE(live_sql), note_needs, &(struct needs){db, expired->needed},
                           err);
}

static bool is_needed(const struct expired *expired, int64_t id)
{
    return g_hash_table_contains(expired->needed, GSIZE_TO_POINTER(id));
}

static enum err_code note_member(void *context, const struct datum *row, UNUSED struct err *err)
{
    struct family *family = context;
    g_array_append_vals(family->keys, &row[0].number, 1);
    family->stays |= row[1].number || row[2].number >= family->expired->before_ms ||
                     is_needed(family->expired, row[0].number >> ATTEMPT_BITS);
    return ERR_NONE;
}

static const char array_sql[] =
    "SELECT key, live, end_ms FROM jobs WHERE array_id = $1 ORDER BY key";

static enum err_code judge(struct expired *expired, struct database *db, GArray *keys,
                           struct err *err)
{
    static const char job_sql[] =
        "SELECT key, live, end_ms FROM jobs WHERE key >= $1 AND key < $2 ORDER BY key";
    int64_t code = g_array_index(expired->families, int64_t, expired->next++);
    uint64_t id = (uint64_t)code / 2;
    struct family family = {expired, keys, is_needed(expired, (int64_t)id)};
    TRY(database_select(
        db,
        code % 2 ? STATEMENT(array_sql, NUMBER(id))
                 : STATEMENT(job_sql, NUMBER(rows_job_key(id, 0)), NUMBER(rows_job_key(id + 1, 0))),
        note_member, &family, err));
    if (family.stays)
        g_array_set_size(keys, 0);
    return ERR_NONE;
}

enum err_code expired_next(struct expired *expired, struct database *db, GArray *keys,
                           struct err *err)
{
    g_array_set_size(keys, 0);
    if (!expired->families)
        TRY(search(expired, db, err));
    while (keys->len == 0 && expired->next < expired->families->len)
        TRY(judge(expired, db, keys, err));
    expired->may_find_more |= keys->len > 0 && expired->families->len == MOST_FAMILIES;
    return ERR_NONE;
}

void expired_catch_up(struct expired *expired)
{
    if (expired->may_find_more && expired->families && expired->next == expired->families->len)
        expired_free(expired);
}

enum err_code expired_list_array(struct database *db, uint64_t array_id, GArray *keys,
                                 struct err *err)
{
    return database_numbers(db, STATEMENT(array_sql, NUMBER(array_id)), keys, err);
}
