#include "store/summary.h"

#include <inttypes.h>
#include <string.h>

#include "base/compare.h"
#include "base/log.h"
#include "store/gist.h"
#include "store/rows.h"
#include "store/sieve.h"

/* The key of a row of `gists` is its block and then its shelf. */
#define SHELVES 16
_Static_assert(SUMMARY_ALL_SHELVES == (1U << SHELVES) - 1, "there is a bit for each");

/* One that is being updated. The sieve and the times may be wider than its gists. */
struct summary {
    const struct database *db;
    int64_t block;
    struct sieve sieve;
    int64_t first_submit_ms;
    int64_t last_end_ms;
    struct buf kept[SHELVES];
    struct buf added[SHELVES];
    int64_t last_uid; /* of those added, in order of user and then of key */
    int64_t last_key;
    struct err damage;
};

static void free_summary(struct summary *summary)
{
    for (size_t i = 0; i < SHELVES; i++) {
        buf_free(&summary->kept[i]);
        buf_free(&summary->added[i]);
    }
}

uint32_t summary_shelf_of(uint32_t uid)
{
    return 1U << uid % SHELVES;
}

static void note_damage(const struct database *db, int64_t block, struct err *damage)
{
    err_fill(damage, ERR_DAMAGED,
             "%s is damaged: the summary of the jobs from %" PRIu64
             " on was altered; a backup and a restore make it anew",
             db->name, rows_key_id(block << BLOCK_BITS));
}

struct reading {
    const struct database *db;
    struct err *damage;
    struct buf *into;
    bool is_by_shelf; /* `into` is then one for each */
};

static enum err_code take_shelf(void *context, const struct datum *row, UNUSED struct err *err)
{
    const struct reading *reading = context;
    uint64_t key = (uint64_t)row[COLUMN_KEY].number;
    if (!rows_is_whole(row, (struct bytes){0}))
        note_damage(reading->db, (int64_t)(key / SHELVES), reading->damage);
    struct bytes gists = row[COLUMN_BODY].bytes;
    buf_add(&reading->into[reading->is_by_shelf ? key % SHELVES : 0], gists.data, gists.length);
    return ERR_NONE;
}

static enum err_code read_shelves(struct database *db, int64_t block, uint32_t shelves,
                                  struct reading reading, struct err *err)
{
    static const char sql[] = "SELECT key, body, checksum FROM gists WHERE key >= $1 AND key <= $2"
                              " AND (($3 >> CAST(key - $4 AS int)) & 1) = 1";
    int64_t first = block * SHELVES;
    return database_select(db,
                           STATEMENT(sql, NUMBER(first + g_bit_nth_lsf(shelves, -1)),
                                     NUMBER(first + g_bit_nth_msf(shelves, -1)), NUMBER(shelves),
                                     NUMBER(first)),
                           take_shelf, &reading, err);
}

enum err_code summary_read(struct database *db, int64_t block, uint32_t shelves, struct buf *gists,
                           struct err *err)
{
    struct err damage = {0};
    TRY(read_shelves(db, block, shelves, (struct reading){db, &damage, gists}, err));
    if (damage.code)
        *err = damage;
    return damage.code;
}

static enum err_code take_outline(void *context, const struct datum *row, UNUSED struct err *err)
{
    struct summary *summary = context;
    struct bytes sieve = row[COLUMN_BODY].bytes;
    if (sieve.length != sizeof summary->sieve || !rows_is_whole(row, (struct bytes){0})) {
        note_damage(summary->db, summary->block, &summary->damage);
        return ERR_NONE;
    }
    memcpy(&summary->sieve, sieve.data, sieve.length);
    summary->first_submit_ms = row[COLUMN_CHECKSUM + 1].number;
    summary->last_end_ms = row[COLUMN_CHECKSUM + 2].number;
    return ERR_NONE;
}

static enum err_code read_whole(struct database *db, struct summary *summary, struct err *err)
{
    static const char sql[] = "SELECT block, sieve, checksum, first_submit_ms, last_end_ms"
                              " FROM summaries WHERE block = $1";
    TRY(database_select(db, STATEMENT(sql, NUMBER(summary->block)), take_outline, summary, err));
    return read_shelves(db, summary->block, SUMMARY_ALL_SHELVES,
                        (struct reading){db, &summary->damage, summary->kept, true}, err);
}

static enum err_code gather(void *context, const struct datum *row, UNUSED struct err *err)
{
    struct summary *summary = context;
    AUTO_ARENA struct arena arena = {0};
    Job *job = NULL;
    if (rows_read_job(summary->db, row, &arena, &job, &summary->damage))
        return ERR_NONE;
    gist_pack(&summary->added[job->owner->uid % SHELVES], job);
    sieve_add(&summary->sieve, job);
    summary->first_submit_ms = LESSER(summary->first_submit_ms, job->submit_ms);
    summary->last_end_ms = GREATER(summary->last_end_ms, rows_end_ms(job->end_ms));
    int64_t uid = row[COLUMN_CHECKSUM + 1].number;
    if (uid >= summary->last_uid) {
        summary->last_uid = uid;
        summary->last_key = row[COLUMN_KEY].number;
    }
    return ERR_NONE;
}

/* User by user, so that a part of them is on few shelves. */
static enum err_code take_in_loose(struct database *db, struct summary *summary, int64_t most,
                                   struct err *err)
{
    static const char retired[] =
        "SELECT jobs.key, body, checksum, loose.uid FROM (SELECT uid, key FROM loose_jobs"
        " WHERE block = $1 AND stage = " STAGE_RETIRED " ORDER BY uid, key LIMIT $2) loose"
        " CROSS JOIN jobs WHERE jobs.key = loose.key ORDER BY loose.key";
    static const char forget[] =
        "DELETE FROM loose_jobs WHERE block = $1 AND stage = " STAGE_RETIRED
        " AND (uid, key) <= ($2, $3)";
    TRY(database_select(db, STATEMENT(retired, NUMBER(summary->block), NUMBER(most)), gather,
                        summary, err));
    if (!summary->damage.code)
        return db->driver->send(db,
                                STATEMENT(forget, NUMBER(summary->block), NUMBER(summary->last_uid),
                                          NUMBER(summary->last_key)),
                                err);
    log_error("%s", summary->damage.message);
    for (size_t i = 0; i < SHELVES; i++)
        buf_truncate(&summary->added[i], 0);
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

static enum err_code write_shelf(struct database *db, int64_t key, const struct buf *gists,
                                 struct err *err)
{
    static const char drop[] = "DELETE FROM gists WHERE key = $1";
    static const char put[] = "INSERT INTO gists VALUES ($1, $2, $3)"
                              " ON CONFLICT (key) DO UPDATE SET checksum = $2, body = $3";
    struct bytes body = {gists->data, gists->len};
    if (body.length == 0)
        return db->driver->send(db, STATEMENT(drop, NUMBER(key)), err);
    int64_t checksum = rows_checksum(key, (struct bytes){0}, body);
    return db->driver->send(db, STATEMENT(put, NUMBER(key), NUMBER(checksum), BYTES(body)), err);
}

static enum err_code write_outline(struct database *db, const struct summary *summary,
                                   bool is_empty, struct err *err)
{
    static const char drop[] = "DELETE FROM summaries WHERE block = $1";
    static const char put[] =
        "INSERT INTO summaries VALUES ($1, $2, $3, $4, $5) ON CONFLICT (block) DO UPDATE SET"
        " first_submit_ms = $2, last_end_ms = $3, checksum = $4, sieve = $5";
    if (is_empty)
        return db->driver->send(db, STATEMENT(drop, NUMBER(summary->block)), err);
    struct bytes sieve = {&summary->sieve, sizeof summary->sieve};
    int64_t checksum = rows_checksum(summary->block, (struct bytes){0}, sieve);
    return db->driver->send(db,
                            STATEMENT(put, NUMBER(summary->block), NUMBER(summary->first_submit_ms),
                                      NUMBER(summary->last_end_ms), NUMBER(checksum), BYTES(sieve)),
                            err);
}

enum err_code summary_update(struct database *db, int64_t block, struct summary_change change,
                             struct err *err)
{
    __attribute__((cleanup(free_summary))) struct summary summary = {db, block,
                                                                     .first_submit_ms = INT64_MAX};
    TRY(read_whole(db, &summary, err));
    if (summary.damage.code) {
        log_error("%s", summary.damage.message);
        return ERR_NONE;
    }
    TRY(take_in_loose(db, &summary, change.most_taken, err));
    bool is_empty = true;
    for (size_t i = 0; i < SHELVES; i++) {
        AUTO_BUF struct buf merged =
            merge(&summary.kept[i], &summary.added[i], change.dropped, change.dropped_count);
        is_empty = is_empty && merged.len == 0;
        if (summary.added[i].len > 0 || merged.len != summary.kept[i].len)
            TRY(write_shelf(db, block * SHELVES + (int64_t)i, &merged, err));
    }
    return write_outline(db, &summary, is_empty, err);
}
