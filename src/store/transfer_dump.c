/* transfer_dump.c - the store as the changes that would build it. */
#include "base/io.h"
#include "store/deletion_lock.h"
#include "store/rows.h"
#include "store/transfer.h"

enum {
    PAGE_ROWS = 256
};

struct dump {
    struct database *db;
    transfer_fn *visit;
    void *context;
    struct totals found;
    GArray *live_keys; /* ascending */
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

static enum err_code dump_job(struct dump *dump, const struct datum *row, bool is_retired,
                              struct err *err)
{
    AUTO_ARENA struct arena arena = {0};
    Job *job = NULL;
    TRY(rows_read_job(dump->db, row, &arena, &job, err));
    struct change put = {CHANGE_PUT_JOB, .body = row[COLUMN_BODY].bytes,
                         .job = changes_job_key(job)};
    TRY(dump->visit(dump->context, &put, err));
    return is_retired ? dump->visit(dump->context,
                                    &(struct change){CHANGE_RETIRE_JOB, .job = put.job}, err)
                      : ERR_NONE;
}

static enum err_code dump_live_job(void *context, const struct datum *row, struct err *err)
{
    struct dump *dump = context;
    g_array_append_vals(dump->live_keys, &row[COLUMN_KEY].number, 1);
    return dump_job(dump, row, false, err);
}

static enum err_code dump_retired_job(void *dump, const struct datum *row, struct err *err)
{
    return dump_job(dump, row, true, err);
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
                         .job = {rows_key_id(key), rows_key_attempt(key),
                                 .end_ms = is_open ? 0 : GREATER(step->end_ms, 1)},
                         .step = step->id};
    dump->found.open_steps += is_open;
    return dump->visit(dump->context, &put, err);
}

static enum err_code dump_present(struct dump *dump, struct err *err)
{
    static const struct {
        const char *sql;
        row_fn *dump;
    } queries[] = {
        {"SELECT " RECORD_COLUMNS " FROM records WHERE kind > 0 ORDER BY kind, name", dump_record},
        {LIVE_JOBS_QUERY, dump_live_job},
        {"SELECT " STEP_COLUMNS ", live FROM steps WHERE live = 1 ORDER BY job, id", dump_step},
        {"SELECT " STEP_COLUMNS ", live FROM loose_jobs CROSS JOIN steps"
         " WHERE job = key AND stage < " STAGE_RETIRED " AND live = 0",
         dump_step},
    };
    struct database *db = dump->db;
    Ledger ledger = LEDGER__INIT;
    TRY(rows_get_ledger(db, &ledger, err));
    for (size_t i = 0; i < COUNT_OF(queries); i++)
        TRY(database_select(db, BARE(queries[i].sql), queries[i].dump, dump, err));
    dump->found.next_job_id = ledger.next_job_id;
    dump->found.live_jobs = dump->live_keys->len;
    TRY(rows_check_count(db, "records", ledger.records, dump->found.records, err));
    TRY(rows_check_count(db, "current jobs", ledger.live_jobs, dump->found.live_jobs, err));
    return rows_check_count(db, "running steps", ledger.open_steps, dump->found.open_steps, err);
}

/* Whether the attempt was history when the present was read. Keys come in ascending order, and
 * *passed counts the live ones of lower ids. */
static bool was_retired(const struct dump *dump, int64_t key, guint *passed)
{
    const int64_t *live = (const int64_t *)dump->live_keys->data;
    while (*passed < dump->live_keys->len && rows_key_id(live[*passed]) < rows_key_id(key))
        ++*passed;
    return *passed == dump->live_keys->len || key < live[*passed];
}

/* The query takes the last row's key and step, the first key that is too new, and a limit. */
static enum err_code dump_past(struct dump *dump, const char *sql, size_t columns, row_fn *visit,
                               struct err *err)
{
    AUTO_ROW_LIST struct row_list rows = {columns};
    struct datum values[] = {NUMBER(0), NUMBER(-1),
                             NUMBER(rows_job_key(dump->found.next_job_id, 0)), NUMBER(PAGE_ROWS)};
    guint passed = 0;
    do {
        TRY(database_fetch(dump->db, (struct statement){sql, values, COUNT_OF(values)}, &rows,
                           err));
        for (size_t i = 0; i < rows.count; i++) {
            const struct datum *row = rows.rows[i];
            values[0] = row[COLUMN_KEY];
            values[1] = row[COLUMN_STEP];
            if (was_retired(dump, row[COLUMN_KEY].number, &passed))
                TRY(visit(dump, row, err));
        }
    } while (rows.count == PAGE_ROWS);
    return ERR_NONE;
}

enum err_code transfer_dump(const struct store_place *place, transfer_fn *visit, void *context,
                            struct totals *totals, struct err *err)
{
    static const char jobs[] = "SELECT " JOB_COLUMNS ", $2 FROM jobs"
                               " WHERE key > $1 AND key < $3 ORDER BY key LIMIT $4";
    static const char steps[] =
        "SELECT " STEP_COLUMNS ", live FROM steps WHERE (job, id) > ($1, $2)"
        " AND job < $3 AND live = 0 ORDER BY job, id LIMIT $4";
    AUTO_DATABASE struct database *db = NULL;
    AUTO_CLOSE int lock = -1;
    TRY(database_open(place, DATABASE_READ, &db, err));
    TRY(deletion_lock_to_read(place, &lock, err));
    g_autoptr(GArray) live_keys = g_array_new(false, false, sizeof(int64_t));
    struct dump dump = {db, visit, context, .live_keys = live_keys};
    TRY(database_select(db, BARE(db->driver->begin_snapshot), NULL, NULL, err));
    TRY(dump_present(&dump, err));
    /* SQLite's log grows for as long as a snapshot is held, and history does not change. */
    if (db->driver->is_local)
        TRY(database_select(db, BARE("COMMIT"), NULL, NULL, err));
    TRY(dump_past(&dump, jobs, COLUMN_STEP + 1, dump_retired_job, err));
    TRY(dump_past(&dump, steps, COLUMN_STEP + 2, dump_step, err));
    *totals = dump.found;
    return ERR_NONE;
}

enum err_code transfer_dump_attempt(struct database *db, int64_t key, transfer_fn *visit,
                                    void *context, struct err *err)
{
    static const char job_sql[] = "SELECT " JOB_COLUMNS " FROM jobs WHERE key = $1";
    static const char steps_sql[] =
        "SELECT " STEP_COLUMNS ", live FROM steps WHERE job = $1 AND live = 0 ORDER BY id";
    struct dump dump = {db, visit, context};
    TRY(database_select(db, STATEMENT(job_sql, NUMBER(key)), dump_retired_job, &dump, err));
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
