#include "store/rows.h"

#include <inttypes.h>
#include <xxhash.h>

#include "model/limits.h"
#include "model/release.h"
#include "model/wire.h"

enum {
    ROOM_TO_GROW = 96 /* bytes: about what a start and an end add to a record */
};

_Static_assert(LIMIT_RESTARTS < 1 << ATTEMPT_BITS, "a key holds an attempt");

int64_t rows_job_key(uint64_t id, uint32_t attempt)
{
    return (int64_t)(LESSER(id, LARGEST_JOB_ID) << ATTEMPT_BITS | attempt);
}

uint64_t rows_key_id(int64_t key)
{
    return (uint64_t)key >> ATTEMPT_BITS;
}

uint32_t rows_key_attempt(int64_t key)
{
    return (uint32_t)key % (1U << ATTEMPT_BITS);
}

int64_t rows_end_ms(int64_t end_ms)
{
    return end_ms ? end_ms : INT64_MAX;
}

int64_t rows_marks(const struct job_key *job)
{
    return (int64_t)(job->account_hash >> 17 << 16 | job->name_hash >> 17 << 1) |
           job->has_dependencies;
}

int64_t rows_checksum(int64_t key, struct bytes name, struct bytes body)
{
    XXH64_hash_t seed = XXH3_64bits_withSeed(name.data, name.length, (XXH64_hash_t)key);
    return (int64_t)XXH3_64bits_withSeed(body.data, body.length, seed);
}

bool rows_is_whole(const struct datum *row, struct bytes name)
{
    return rows_checksum(row[COLUMN_KEY].number, name, row[COLUMN_BODY].bytes) ==
           row[COLUMN_CHECKSUM].number;
}

static const char *describe_record(int64_t kind)
{
    static const char *const kinds[] = {
        [RECORD_LEDGER] = "its ledger",
        [RECORD_BLOB] = "a job's script or environment",
        [RECORD_NODE] = "the state of a node",
        [RECORD_ANSWER] = "the answer to a request",
        [RECORD_ENROLMENT] = "a node's enrolment",
    };
    if (kind >= RECORD_FIRST_ARCHIVED)
        return "an archived record";
    return (uint64_t)kind < COUNT_OF(kinds) ? kinds[kind] : "a record";
}

enum err_code rows_check_record(const struct database *db, const struct datum *row, struct err *err)
{
    if (rows_is_whole(row, row[COLUMN_NAME].bytes))
        return ERR_NONE;
    return err_set(err, ERR_DAMAGED, "%s is damaged: %s was altered", db->name,
                   describe_record(row[COLUMN_KEY].number));
}

/* NULL if it was altered. */
static void *read_message(const struct datum *row, const ProtobufCMessageDescriptor *type,
                          struct arena *arena)
{
    struct bytes body = row[COLUMN_BODY].bytes;
    return rows_is_whole(row, (struct bytes){0}) ? wire_unpack(arena, type, body.data, body.length)
                                                 : NULL;
}

static enum err_code altered(const struct database *db, const struct datum *row, const char *what,
                             struct err *err)
{
    return err_set(err, ERR_DAMAGED, "%s is damaged: %s of job %" PRIu64 " was altered", db->name,
                   what, rows_key_id(row[COLUMN_KEY].number));
}

enum err_code rows_read_step(const struct database *db, const struct datum *row,
                             struct arena *arena, Step **step, struct err *err)
{
    *step = read_message(row, &step__descriptor, arena);
    if (*step && (*step)->request && (*step)->id == row[COLUMN_STEP].number)
        return ERR_NONE;
    return altered(db, row, "a step", err);
}

enum err_code rows_check_job(const struct database *db, const struct datum *row, struct err *err)
{
    return rows_is_whole(row, (struct bytes){0}) ? ERR_NONE : altered(db, row, "the record", err);
}

bool rows_job_is_sound(const Job *job)
{
    return job->owner && job->request && job->request->resources &&
           job->request->resources->n_chunks > 0;
}

enum err_code rows_read_job(const struct database *db, const struct datum *row, struct arena *arena,
                            Job **job, struct err *err)
{
    *job = read_message(row, &job__descriptor, arena);
    if (*job && rows_job_is_sound(*job))
        return ERR_NONE;
    return altered(db, row, "the record", err);
}

struct fetch {
    const struct database *db;
    struct arena *arena;
    struct bytes *body;
};

static enum err_code keep_body(void *context, const struct datum *row, struct err *err)
{
    const struct fetch *fetch = context;
    TRY(rows_check_record(fetch->db, row, err));
    *fetch->body = row[COLUMN_BODY].bytes;
    fetch->body->data = arena_copy(fetch->arena, fetch->body->data, fetch->body->length);
    return ERR_NONE;
}

enum err_code rows_get_record(struct database *db, enum record_kind kind, struct bytes name,
                              struct arena *arena, struct bytes *body, struct err *err)
{
    static const char sql[] =
        "SELECT " RECORD_COLUMNS " FROM records WHERE kind = $1 AND name = $2";
    *body = (struct bytes){0};
    return database_select(db, STATEMENT(sql, NUMBER(kind), BYTES(name)), keep_body,
                           &(struct fetch){db, arena, body}, err);
}

enum err_code rows_get_ledger(struct database *db, Ledger *ledger, struct err *err)
{
    AUTO_ARENA struct arena arena = {0};
    struct bytes body = {0};
    TRY(rows_get_record(db, RECORD_LEDGER, (struct bytes){0}, &arena, &body, err));
    const Ledger *found = wire_unpack(&arena, &ledger__descriptor, body.data, body.length);
    if (!found)
        return err_set(err, ERR_DAMAGED, "the ledger in %s is damaged", db->name);
    if (release_is_later_series(found->release))
        return err_set(err, ERR_UNSUPPORTED,
                       "%s was last written by Drover %.20s, and this is Drover %s, which would "
                       "drop what it does not know; run the newer one, or restore a backup",
                       db->name, found->release, release_own()->version);
    *ledger = *found;
    ledger->release = "";
    ledger->base.n_unknown_fields = 0;
    return ERR_NONE;
}

enum err_code rows_get_horizon(struct database *db, Horizon *horizon, struct err *err)
{
    AUTO_ARENA struct arena arena = {0};
    struct bytes body = {0};
    TRY(rows_get_record(db, RECORD_HORIZON, (struct bytes){0}, &arena, &body, err));
    const Horizon *found = wire_unpack(&arena, &horizon__descriptor, body.data, body.length);
    if (!found)
        return err_set(err, ERR_DAMAGED, "the record of what %s has archived is damaged", db->name);
    *horizon = *found;
    horizon->base.n_unknown_fields = 0;
    return ERR_NONE;
}

enum err_code rows_check_count(const struct database *db, const char *what, uint64_t expected,
                               uint64_t found, struct err *err)
{
    if (found == expected)
        return ERR_NONE;
    return err_set(err, ERR_DAMAGED,
                   "%s is damaged: it should hold %" PRIu64 " %s, and has %" PRIu64, db->name,
                   expected, what, found);
}

/* A waiting job's row is padded under SQLite, or its start would split a page and rewrite four.
 * PostgreSQL leaves room by itself. */
static enum err_code put_job(struct database *db, int64_t key, const struct change *change,
                             struct err *err)
{
    static const char loose[] =
        "INSERT INTO loose_jobs VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT (block, uid, key)"
        " DO UPDATE SET stage = $4, marks = $6 WHERE loose_jobs.stage < " STAGE_RETIRED
        " AND (loose_jobs.stage <> $4 OR loose_jobs.marks <> $6)";
    static const char whole[] =
        "INSERT INTO jobs VALUES ($1, $2, nullif($3, 0), $4, $5, $6, $7, $8, $9) ON CONFLICT (key)"
        " DO UPDATE SET end_ms = $5, state = $6, checksum = $7, body = $8, room = $9";
    static const char zeroes[ROOM_TO_GROW];
    const struct job_key *job = &change->job;
    bool has_begun = job->state != JOB_STATE__PENDING;
    struct bytes room = {zeroes, has_begun || !db->driver->is_local ? 0 : sizeof zeroes};
    int64_t checksum = rows_checksum(key, (struct bytes){0}, change->body);
    TRY(db->driver->send(db,
                         STATEMENT(loose, NUMBER(key >> BLOCK_BITS), NUMBER(job->uid), NUMBER(key),
                                   NUMBER(has_begun), NUMBER(job->submit_ms),
                                   NUMBER(rows_marks(job))),
                         err));
    return db->driver->send(db,
                            STATEMENT(whole, NUMBER(key), NUMBER(job->uid), NUMBER(job->array_id),
                                      NUMBER(job->submit_ms), NUMBER(rows_end_ms(job->end_ms)),
                                      NUMBER(job->state), NUMBER(checksum), BYTES(change->body),
                                      BYTES(room)),
                            err);
}

static enum err_code retire_job(struct database *db, int64_t key, uint32_t uid, struct err *err)
{
    static const char sql[] = "UPDATE loose_jobs SET stage = " STAGE_RETIRED
                              " WHERE block = $1 AND uid = $2 AND key = $3";
    return db->driver->send(db, STATEMENT(sql, NUMBER(key >> BLOCK_BITS), NUMBER(uid), NUMBER(key)),
                            err);
}

static enum err_code drop_job(struct database *db, int64_t key, struct err *err)
{
    static const char *const statements[] = {
        "DELETE FROM steps WHERE job = $1 AND live = 0",
        "DELETE FROM loose_jobs WHERE block = ($1 >> " G_STRINGIFY(
            BLOCK_BITS) ") AND key = $1"
                        " AND uid = (SELECT uid FROM jobs WHERE jobs.key = $1) AND stage "
                        "= " STAGE_RETIRED,
        "DELETE FROM jobs WHERE key = $1 AND " JOB_IS_LIVE " = 0",
    };
    for (size_t i = 0; i < COUNT_OF(statements); i++)
        TRY(db->driver->send(db, STATEMENT(statements[i], NUMBER(key)), err));
    return ERR_NONE;
}

static enum err_code put_step(struct database *db, int64_t key, const struct change *change,
                              struct err *err)
{
    static const char sql[] = "INSERT INTO steps VALUES ($1, $2, $3, $4, $5) ON CONFLICT (job, id)"
                              " DO UPDATE SET live = $3, checksum = $4, body = $5";
    int64_t checksum = rows_checksum(key, (struct bytes){0}, change->body);
    return db->driver->send(db,
                            STATEMENT(sql, NUMBER(key), NUMBER(change->step),
                                      NUMBER(change->job.end_ms == 0), NUMBER(checksum),
                                      BYTES(change->body)),
                            err);
}

static enum err_code put_record(struct database *db, const struct change *change, struct err *err)
{
    static const char sql[] = "INSERT INTO records VALUES ($1, $2, $3, $4)"
                              " ON CONFLICT (kind, name) DO UPDATE SET checksum = $3, body = $4";
    int64_t checksum = rows_checksum(change->record_kind, change->name, change->body);
    return db->driver->send(db,
                            STATEMENT(sql, NUMBER(change->record_kind), BYTES(change->name),
                                      NUMBER(checksum), BYTES(change->body)),
                            err);
}

enum err_code rows_write(struct database *db, const struct change *change, struct err *err)
{
    static const char drop[] = "DELETE FROM records WHERE kind = $1 AND name = $2";
    int64_t key = rows_job_key(change->job.id, change->job.attempt);
    switch (change->kind) {
    case CHANGE_PUT_JOB:
        return put_job(db, key, change, err);
    case CHANGE_RETIRE_JOB:
        return retire_job(db, key, change->job.uid, err);
    case CHANGE_PUT_RECORD:
        return put_record(db, change, err);
    case CHANGE_DROP_RECORD:
        return db->driver->send(
            db, STATEMENT(drop, NUMBER(change->record_kind), BYTES(change->name)), err);
    case CHANGE_PUT_STEP:
        return put_step(db, key, change, err);
    case CHANGE_DROP_JOB:
        return drop_job(db, key, err);
    }
    return err_set(err, ERR_INVALID, "there is no change of kind %d", change->kind);
}

enum err_code rows_write_ledger(struct database *db, const Ledger *ledger, struct err *err)
{
    AUTO_BUF struct buf packed = {0};
    wire_pack(&packed, ledger);
    struct change entry = {CHANGE_PUT_RECORD, RECORD_LEDGER, .body = {packed.data, packed.len}};
    return put_record(db, &entry, err);
}
