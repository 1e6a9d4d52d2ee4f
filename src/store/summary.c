#include "store/summary.h"

#include <inttypes.h>
#include <string.h>

#include "base/compare.h"
#include "base/log.h"
#include "store/gist.h"
#include "store/rows.h"

void summary_free(struct summary *summary)
{
    buf_free(&summary->gists);
}

/* Its columns come as a record's do. */
static enum err_code take_summary(void *context, const struct datum *row, UNUSED struct err *err)
{
    struct summary *summary = context;
    struct bytes gists = row[COLUMN_BODY].bytes;
    struct bytes sieve = row[COLUMN_NAME].bytes;
    summary->is_damaged =
        sieve.length != sizeof summary->sieve ||
        rows_checksum(row[COLUMN_KEY].number, sieve, gists) != row[COLUMN_CHECKSUM].number;
    if (summary->is_damaged)
        return ERR_NONE;
    buf_add(&summary->gists, gists.data, gists.length);
    memcpy(&summary->sieve, sieve.data, sieve.length);
    summary->first_submit_ms = row[COLUMN_NAME + 1].number;
    summary->last_end_ms = row[COLUMN_NAME + 2].number;
    return ERR_NONE;
}

enum err_code summary_read(struct database *db, int64_t block, struct summary *summary,
                           struct err *err)
{
    static const char sql[] = "SELECT block, gists, checksum, sieve, first_submit_ms, last_end_ms"
                              " FROM summaries WHERE block = $1";
    buf_truncate(&summary->gists, 0);
    *summary = (struct summary){summary->gists, .first_submit_ms = INT64_MAX};
    return database_select(db, STATEMENT(sql, NUMBER(block)), take_summary, summary, err);
}

enum err_code summary_refuse_damaged(const struct database *db, int64_t block, struct err *err)
{
    return err_set(err, ERR_DAMAGED,
                   "%s is damaged: the summary of the jobs from %" PRIu64
                   " on was altered; a backup and a restore make it anew",
                   db->name, rows_key_id(block << BLOCK_BITS));
}

static enum err_code write_summary(struct database *db, int64_t block,
                                   const struct summary *summary, struct err *err)
{
    static const char drop[] = "DELETE FROM summaries WHERE block = $1";
    static const char put[] =
        "INSERT INTO summaries VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT (block) DO UPDATE SET"
        " first_submit_ms = $2, last_end_ms = $3, checksum = $4, sieve = $5, gists = $6";
    struct bytes sieve = {&summary->sieve, sizeof summary->sieve};
    struct bytes gists = {summary->gists.data, summary->gists.len};
    if (gists.length == 0)
        return db->driver->send(db, STATEMENT(drop, NUMBER(block)), err);
    return db->driver->send(db,
                            STATEMENT(put, NUMBER(block), NUMBER(summary->first_submit_ms),
                                      NUMBER(summary->last_end_ms),
                                      NUMBER(rows_checksum(block, sieve, gists)), BYTES(sieve),
                                      BYTES(gists)),
                            err);
}

struct gathering {
    const struct database *db;
    struct summary *summary;
    struct buf gists;
    struct err damage;
};

static enum err_code gather(void *context, const struct datum *row, UNUSED struct err *err)
{
    struct gathering *gathering = context;
    struct summary *summary = gathering->summary;
    AUTO_ARENA struct arena arena = {0};
    Job *job = NULL;
    if (rows_read_job(gathering->db, row, &arena, &job, &gathering->damage))
        return ERR_NONE;
    gist_pack(&gathering->gists, job);
    sieve_add(&summary->sieve, job);
    summary->first_submit_ms = LESSER(summary->first_submit_ms, job->submit_ms);
    summary->last_end_ms = GREATER(summary->last_end_ms, rows_end_ms(job->end_ms));
    return ERR_NONE;
}

/* Of two with one key, that of `added` stays. */
static struct buf merge(const struct buf *kept, const struct buf *added, const int64_t *dropped,
                        size_t dropped_count)
{
    struct buf merged = {0};
    struct bytes runs[] = {{kept->data, kept->len}, {added->data, added->len}};
    struct gist heads[2];
    bool has[] = {gist_next(&runs[0], &heads[0]), gist_next(&runs[1], &heads[1])};
    while (has[0] || has[1]) {
        struct gist least = heads[has[1] && (!has[0] || heads[1].key <= heads[0].key)];
        if (!dropped_count ||
            !bsearch(&least.key, dropped, dropped_count, sizeof *dropped, compare_int64))
            buf_add(&merged, least.all.data, least.all.length);
        for (size_t i = 0; i < COUNT_OF(runs); i++)
            if (has[i] && heads[i].key == least.key)
                has[i] = gist_next(&runs[i], &heads[i]);
    }
    return merged;
}

enum err_code summary_update(struct database *db, int64_t block, const int64_t *dropped,
                             size_t dropped_count, struct err *err)
{
    static const char retired[] =
        "SELECT " LOOSE_JOB_ROWS " AND block = $1 AND stage = " STAGE_RETIRED " ORDER BY loose.key";
    static const char forget[] =
        "DELETE FROM loose_jobs WHERE block = $1 AND stage = " STAGE_RETIRED;
    AUTO_SUMMARY struct summary summary = {0};
    struct gathering gathering = {db, &summary};
    TRY(summary_read(db, block, &summary, err));
    if (summary.is_damaged) {
        summary_refuse_damaged(db, block, &gathering.damage);
        log_error("%s", gathering.damage.message);
        return ERR_NONE;
    }
    enum err_code code =
        database_select(db, STATEMENT(retired, NUMBER(block)), gather, &gathering, err);
    AUTO_BUF struct buf added = gathering.gists;
    TRY(code);
    if (gathering.damage.code) {
        log_error("%s", gathering.damage.message);
        buf_truncate(&added, 0);
    }
    if (added.len > 0)
        TRY(db->driver->send(db, STATEMENT(forget, NUMBER(block)), err));
    AUTO_BUF struct buf kept = summary.gists;
    summary.gists = merge(&kept, &added, dropped, dropped_count);
    return write_summary(db, block, &summary, err);
}
