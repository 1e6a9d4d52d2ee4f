#include "store/rows.h"

#include <inttypes.h>
#include <xxhash.h>

#include "model/limits.h"
#include "model/release.h"
#include "model/wire.h"

_Static_assert(LIMIT_RESTARTS < 1 << ATTEMPT_BITS, "a key holds an attempt");

int64_t rows_job_key(uint64_t id, uint32_t attempt)
{
    return (int64_t)(LESSER(id, LARGEST_JOB_ID) << ATTEMPT_BITS | attempt);
}

int64_t rows_checksum(int64_t key, struct bytes name, struct bytes body)
{
    XXH64_hash_t seed = XXH3_64bits_withSeed(name.data, name.length, (XXH64_hash_t)key);
    return (int64_t)XXH3_64bits_withSeed(body.data, body.length, seed);
}

static bool is_whole(const struct datum *row, struct bytes name)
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
    if (is_whole(row, row[COLUMN_NAME].bytes))
        return ERR_NONE;
    return err_set(err, ERR_DAMAGED, "%s is damaged: %s was altered", db->name,
                   describe_record(row[COLUMN_KEY].number));
}

/* NULL if it was altered. */
static void *read_message(const struct datum *row, const ProtobufCMessageDescriptor *type,
                          struct arena *arena)
{
    struct bytes body = row[COLUMN_BODY].bytes;
    return is_whole(row, (struct bytes){0}) ? wire_unpack(arena, type, body.data, body.length)
                                            : NULL;
}

static enum err_code altered(const struct database *db, const struct datum *row, const char *what,
                             struct err *err)
{
    return err_set(err, ERR_DAMAGED, "%s is damaged: %s of job %" PRId64 " was altered", db->name,
                   what, row[COLUMN_KEY].number >> ATTEMPT_BITS);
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
    return is_whole(row, (struct bytes){0}) ? ERR_NONE : altered(db, row, "the record", err);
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

static enum err_code put_job(struct database *db, int64_t key, const struct change *change,
                             struct err *err)
{
    static const char sql[] = "INSERT INTO jobs VALUES ($1, 1, $2, nullif($3, 0), $4, $5, $6, $7)"
                              " ON CONFLICT (key) DO UPDATE SET end_ms = $5, checksum = $6,"
                              " body = $7";
    const struct job_key *job = &change->job;
    int64_t checksum = rows_checksum(key, (struct bytes){0}, change->body);
    return db->driver->send(db,
                            STATEMENT(sql, NUMBER(key), NUMBER(job->uid), NUMBER(job->array_id),
                                      NUMBER(job->submit_ms),
                                      NUMBER(job->end_ms ? job->end_ms : INT64_MAX),
                                      NUMBER(checksum), BYTES(change->body)),
                            err);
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
    static const char retire[] = "UPDATE jobs SET live = 0 WHERE key = $1";
    static const char drop[] = "DELETE FROM records WHERE kind = $1 AND name = $2";
    static const char drop_steps[] = "DELETE FROM steps WHERE job = $1 AND live = 0";
    static const char drop_job[] = "DELETE FROM jobs WHERE key = $1 AND live = 0";
    int64_t key = rows_job_key(change->job.id, change->job.attempt);
    switch (change->kind) {
    case CHANGE_PUT_JOB:
        return put_job(db, key, change, err);
    case CHANGE_RETIRE_JOB:
        return db->driver->send(db, STATEMENT(retire, NUMBER(key)), err);
    case CHANGE_PUT_RECORD:
        return put_record(db, change, err);
    case CHANGE_DROP_RECORD:
        return db->driver->send(
            db, STATEMENT(drop, NUMBER(change->record_kind), BYTES(change->name)), err);
    case CHANGE_PUT_STEP:
        return put_step(db, key, change, err);
    case CHANGE_DROP_JOB:
        TRY(db->driver->send(db, STATEMENT(drop_steps, NUMBER(key)), err));
        return db->driver->send(db, STATEMENT(drop_job, NUMBER(key)), err);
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
