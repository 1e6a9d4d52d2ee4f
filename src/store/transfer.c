#include "store/transfer.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/io.h"
#include "store/state.h"
#include "store/witness.h"

#define ALL_JOB_COLUMNS JOB_COLUMNS ", live, uid, array_id, submit_ms, end_ms"

struct dump {
    const struct database *db;
    transfer_fn *visit;
    void *context;
    struct totals found;
};

struct transfer_fill {
    struct store *store;
};

static enum err_code dump_record(void *context, const struct datum *row, struct err *err)
{
    struct dump *dump = context;
    TRY(rows_check_record(dump->db, row, err));
    struct change change = {CHANGE_PUT_RECORD, (enum record_kind)row[COLUMN_KEY].number,
                            row[COLUMN_NAME].bytes, row[COLUMN_BODY].bytes};
    dump->found.records += change.record_kind < RECORD_FIRST_ARCHIVED;
    return dump->visit(dump->context, &change, err);
}

static enum err_code dump_job(void *context, const struct datum *row, struct err *err)
{
    enum {
        LIVE = COLUMN_CHECKSUM + 1,
        UID,
        ARRAY_ID,
        SUBMIT_MS,
        END_MS,
    };
    struct dump *dump = context;
    AUTO_ARENA struct arena arena = {0};
    Job *job = NULL;
    TRY(rows_read_job(dump->db, row, &arena, &job, err));
    struct job_key key = {job->id,
                          (uint32_t)(row[COLUMN_KEY].number % (1 << ATTEMPT_BITS)),
                          (uint32_t)row[UID].number,
                          (uint64_t)row[ARRAY_ID].number,
                          row[SUBMIT_MS].number,
                          row[END_MS].number == INT64_MAX ? 0 : row[END_MS].number};
    struct change put = {CHANGE_PUT_JOB, .body = row[COLUMN_BODY].bytes, .job = key};
    TRY(dump->visit(dump->context, &put, err));
    if (!row[LIVE].number)
        return dump->visit(dump->context, &(struct change){CHANGE_RETIRE_JOB, .job = key}, err);
    dump->found.live_jobs++;
    return ERR_NONE;
}

static enum err_code dump_step(void *context, const struct datum *row, struct err *err)
{
    struct dump *dump = context;
    AUTO_ARENA struct arena arena = {0};
    Step *step = NULL;
    TRY(rows_read_step(dump->db, row, &arena, &step, err));
    bool is_open = row[COLUMN_STEP + 1].number;
    int64_t key = row[COLUMN_KEY].number;
    struct change put = {CHANGE_PUT_STEP, .body = row[COLUMN_BODY].bytes,
                         .job = {(uint64_t)key >> ATTEMPT_BITS,
                                 (uint32_t)(key % (1 << ATTEMPT_BITS)),
                                 .end_ms = is_open ? 0 : GREATER(step->end_ms, 1)},
                         .step = step->id};
    dump->found.open_steps += is_open;
    return dump->visit(dump->context, &put, err);
}

enum err_code transfer_dump(const struct store_place *place, transfer_fn *visit, void *context,
                            struct totals *totals, struct err *err)
{
    static const struct {
        const char *sql;
        row_fn *dump;
    } tables[] = {
        {"SELECT " RECORD_COLUMNS " FROM records WHERE kind > 0 ORDER BY kind, name", dump_record},
        {"SELECT " ALL_JOB_COLUMNS " FROM jobs ORDER BY key", dump_job},
        {"SELECT " STEP_COLUMNS ", live FROM steps ORDER BY job, id", dump_step},
    };
    AUTO_DATABASE struct database *db = NULL;
    TRY(database_open(place, DATABASE_READ, &db, err));
    TRY(database_select(db, BARE(db->driver->begin_snapshot), NULL, NULL, err));
    Ledger ledger = LEDGER__INIT;
    TRY(rows_get_ledger(db, &ledger, err));
    struct dump dump = {db, visit, context, {ledger.next_job_id}};
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        TRY(database_select(db, BARE(tables[i].sql), tables[i].dump, &dump, err));
    TRY(rows_check_count(db, "records", ledger.records, dump.found.records, err));
    TRY(rows_check_count(db, "current jobs", ledger.live_jobs, dump.found.live_jobs, err));
    TRY(rows_check_count(db, "running steps", ledger.open_steps, dump.found.open_steps, err));
    *totals = dump.found;
    return ERR_NONE;
}

enum err_code transfer_dump_attempt(struct database *db, int64_t key, transfer_fn *visit,
                                    void *context, struct err *err)
{
    static const char job_sql[] = "SELECT " ALL_JOB_COLUMNS " FROM jobs WHERE key = $1";
    static const char steps_sql[] =
        "SELECT " STEP_COLUMNS ", live FROM steps WHERE job = $1 AND live = 0 ORDER BY id";
    struct dump dump = {db, visit, context};
    TRY(database_select(db, STATEMENT(job_sql, NUMBER(key)), dump_job, &dump, err));
    return database_select(db, STATEMENT(steps_sql, NUMBER(key)), dump_step, &dump, err);
}

enum err_code transfer_dump_records(struct database *db, struct transfer_range range,
                                    transfer_fn *visit, void *context, struct err *err)
{
    static const char sql[] = "SELECT " RECORD_COLUMNS
                              " FROM records WHERE kind = $1 AND name < $2 ORDER BY name LIMIT $3";
    return database_select(
        db, STATEMENT(sql, NUMBER(range.kind), BYTES(range.before), NUMBER(range.most)),
        dump_record, &(struct dump){db, visit, context}, err);
}

static enum err_code check_empty(struct database *db, struct err *err)
{
    static const char sql[] = "SELECT 1 WHERE EXISTS (SELECT 1 FROM records WHERE kind > 0)"
                              " OR EXISTS (SELECT 1 FROM jobs)";
    int64_t is_used = 0;
    TRY(database_number(db, BARE(sql), &is_used, err));
    return is_used ? err_set(err, ERR_EXISTS, "%s holds a store already", db->name) : ERR_NONE;
}

enum err_code transfer_check_empty(const struct store_place *place, struct err *err)
{
    AUTO_DATABASE struct database *db = NULL;
    TRY(database_open(place, DATABASE_READ, &db, err));
    return check_empty(db, err);
}

uint64_t transfer_remembered_next_id(const char *folder)
{
    const struct driver *drivers[] = {&sqlite_driver, &postgres_driver};
    uint64_t next_id = 0;
    for (size_t i = 0; i < COUNT_OF(drivers); i++) {
        AUTO_FREE char *path = xasprintf("%s/%s", folder, drivers[i]->witness_file);
        AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
        uint64_t seen = fd < 0 ? 0 : witness_read(fd).next_job_id;
        next_id = GREATER(next_id, seen);
    }
    return next_id;
}

void transfer_forget_commits(const struct store_place *place)
{
    AUTO_FREE char *path = xasprintf("%s/%s", place->folder, database_driver(place)->witness_file);
    unlink(path);
}

enum err_code transfer_fill_open(const struct store_place *place, struct transfer_fill **fill,
                                 struct err *err)
{
    struct store *store = NULL;
    TRY(store_open_afresh(place, &store, err));
    if (store->db->driver->begin(store->db, err) || check_empty(store->db, err)) {
        store_close(store);
        return err->code;
    }
    *fill = xmalloc(sizeof **fill);
    (*fill)->store = store;
    return ERR_NONE;
}

enum err_code transfer_fill_add(void *fill, const struct change *change, struct err *err)
{
    return rows_write(((struct transfer_fill *)fill)->store->db, change, err);
}

enum err_code transfer_fill_promise(struct transfer_fill *fill, uint64_t next_job_id,
                                    struct err *err)
{
    const struct store *store = fill->store;
    witness_write(store->witness_fd, (struct witness){store->ledger.commits + 1, next_job_id});
    if (fsync(store->witness_fd) < 0)
        return err_sys(err, "cannot write in %s", store->folder);
    return io_sync_folder(store->folder, err);
}

static enum err_code take_totals(void *context, const struct datum *row, UNUSED struct err *err)
{
    struct totals *totals = context;
    uint64_t last_id = (uint64_t)row[0].number >> ATTEMPT_BITS;
    *totals = (struct totals){GREATER(totals->next_job_id, last_id + 1), (uint64_t)row[1].number,
                              (uint64_t)row[2].number, (uint64_t)row[3].number};
    return ERR_NONE;
}

enum err_code transfer_fill_finish(struct transfer_fill *fill, uint64_t next_job_id,
                                   struct err *err)
{
    static const char sql[] =
        "SELECT (SELECT max(key) FROM jobs), (SELECT count(*) FROM jobs WHERE live = 1),"
        " (SELECT count(*) FROM records WHERE kind BETWEEN 1 AND 999),"
        " (SELECT count(*) FROM steps WHERE live = 1)";
    struct database *db = fill->store->db;
    struct totals totals = {next_job_id};
    enum err_code counted = database_select(db, BARE(sql), take_totals, &totals, err);
    TRY(store_seal(fill->store, counted, totals, err));
    if (db->driver->trust)
        db->driver->trust(db);
    return ERR_NONE;
}

void transfer_fill_close(struct transfer_fill *fill)
{
    if (!fill)
        return;
    store_close(fill->store);
    free(fill);
}
