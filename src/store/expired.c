#include "store/expired.h"

#include "model/job.h"
#include "store/rows.h"

struct family {
    const struct expired *expired;
    GArray *keys;
    bool stays;
};

void expired_free(struct expired *expired)
{
    g_clear_pointer(&expired->blocks, g_array_unref);
    g_clear_pointer(&expired->families, g_array_unref);
    g_clear_pointer(&expired->arrays, g_hash_table_destroy);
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

static enum err_code find_needed(struct expired *expired, struct database *db, struct err *err)
{
    static const char sql[] =
        "SELECT " LOOSE_JOB_ROWS " AND stage < " STAGE_RETIRED " AND (marks & $1) <> 0";
    int64_t mark = rows_marks(&(struct job_key){.has_dependencies = true});
    expired->needed = g_hash_table_new(NULL, NULL);
    return database_select(db, STATEMENT(sql, NUMBER(mark)), note_needs,
                           &(struct needs){db, expired->needed}, err);
}

static enum err_code find_blocks(struct expired *expired, struct database *db, struct err *err)
{
    static const char sql[] =
        "SELECT block FROM loose_jobs WHERE stage = " STAGE_RETIRED " AND submit_ms < $1"
        " UNION SELECT block FROM summaries WHERE last_end_ms >= 0 AND first_submit_ms < $1"
        " ORDER BY 1";
    expired->blocks = g_array_new(false, false, sizeof(int64_t));
    expired->families = g_array_new(false, false, sizeof(int64_t));
    expired->arrays = g_hash_table_new(NULL, NULL);
    return database_numbers(db, STATEMENT(sql, NUMBER(expired->before_ms)), expired->blocks, err);
}

static enum err_code find_families(struct expired *expired, struct database *db, struct err *err)
{
    static const char sql[] = "SELECT DISTINCT coalesce(array_id * 2 + 1, (key >> " G_STRINGIFY(
        ATTEMPT_BITS) ") * 2)"
                      " FROM jobs WHERE key >= $1 AND key <= $2 AND end_ms < $3 ORDER BY 1";
    int64_t first = g_array_index(expired->blocks, int64_t, expired->next_block++) << BLOCK_BITS;
    g_array_set_size(expired->families, 0);
    expired->next_family = 0;
    return database_numbers(db,
                            STATEMENT(sql, NUMBER(first), NUMBER(first | ((1 << BLOCK_BITS) - 1)),
                                      NUMBER(expired->before_ms)),
                            expired->families, err);
}

static bool is_needed(const struct expired *expired, uint64_t id)
{
    return g_hash_table_contains(expired->needed, GSIZE_TO_POINTER(id));
}

static enum err_code note_member(void *context, const struct datum *row, UNUSED struct err *err)
{
    struct family *family = context;
    g_array_append_vals(family->keys, &row[0].number, 1);
    family->stays |= row[1].number || row[2].number >= family->expired->before_ms ||
                     is_needed(family->expired, rows_key_id(row[0].number));
    return ERR_NONE;
}

#define MEMBERS "SELECT key, " JOB_IS_LIVE ", end_ms FROM jobs"
static const char array_sql[] = MEMBERS " WHERE array_id = $1 ORDER BY key";

static enum err_code judge(struct expired *expired, struct database *db, GArray *keys,
                           struct err *err)
{
    static const char job_sql[] = MEMBERS " WHERE key >= $1 AND key < $2 ORDER BY key";
    int64_t code = g_array_index(expired->families, int64_t, expired->next_family++);
    uint64_t id = (uint64_t)code / 2;
    if (code % 2 && !g_hash_table_add(expired->arrays, GSIZE_TO_POINTER(id)))
        return ERR_NONE;
    if (!expired->needed)
        TRY(find_needed(expired, db, err));
    struct family family = {expired, keys, is_needed(expired, id)};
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
    if (!expired->blocks)
        TRY(find_blocks(expired, db, err));
    while (keys->len == 0) {
        if (expired->next_family < expired->families->len)
            TRY(judge(expired, db, keys, err));
        else if (expired->next_block < expired->blocks->len)
            TRY(find_families(expired, db, err));
        else
            break;
    }
    return ERR_NONE;
}

void expired_catch_up(struct expired *expired)
{
    g_clear_pointer(&expired->needed, g_hash_table_destroy);
}

enum err_code expired_list_array(struct database *db, uint64_t array_id, GArray *keys,
                                 struct err *err)
{
    return database_numbers(db, STATEMENT(array_sql, NUMBER(array_id)), keys, err);
}
