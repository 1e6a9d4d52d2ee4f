#include "store/postgres_format.h"

#include <inttypes.h>

#include "base/log.h"

/* Every statement is meant for an index, whatever the statistics of a young table say. The site's
 * own choice of synchronous_commit stands, unless it would let an acknowledged job be lost. Its
 * time-outs do not, since a leader whose session ends steps down; not every server has each. */
static const char session[] =
    "SET statement_timeout = 0; SET search_path = drover;"
    "SET enable_seqscan = off; SET enable_bitmapscan = off; SET join_collapse_limit = 1;"
    "SET enable_hashjoin = off; SET enable_mergejoin = off;"
    "SET jit = off; SET plan_cache_mode = force_generic_plan; SET client_min_messages = error;"
    "SET default_transaction_isolation = 'read committed';"
    "SELECT set_config(name, '0', false) FROM pg_settings WHERE name IN ("
    " 'lock_timeout', 'idle_session_timeout', 'idle_in_transaction_session_timeout',"
    " 'transaction_timeout');"
    "SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 4;"
    "SELECT set_config('synchronous_commit', CASE current_setting('synchronous_commit')"
    " WHEN 'remote_apply' THEN 'remote_apply' ELSE 'on' END, false)";

/* What a standby needs too, and so no version changes. Two controllers may start at once. */
static const char foundation[] =
    "SELECT pg_advisory_xact_lock(x'44525652'::bigint);"
    "DO $$ BEGIN IF to_regclass('drover.fence') IS NULL THEN"
    " IF to_regnamespace('drover') IS NULL THEN CREATE SCHEMA drover; END IF;"
    " CREATE TABLE drover.lease (epoch bigint NOT NULL, holder text NOT NULL,"
    "  expires timestamptz NOT NULL);"
    " INSERT INTO drover.lease VALUES (0, '', '-infinity');"
    " CREATE TABLE drover.heads (address text PRIMARY KEY, seen timestamptz NOT NULL);"
    " CREATE TABLE drover.fence (epoch bigint NOT NULL, version bigint NOT NULL);"
    " INSERT INTO drover.fence VALUES (0, 0);"
    " END IF; END $$";

/* Step N makes version N + 1, as in sqlite_format.c. A released step is never edited. */
static const char *const steps[] = {
    "CREATE TABLE records (kind bigint NOT NULL, name bytea NOT NULL, checksum bigint NOT NULL,"
    "  body bytea NOT NULL, PRIMARY KEY (kind, name)) WITH (fillfactor = 70);"
    "CREATE TABLE jobs (key bigint PRIMARY KEY, uid bigint NOT NULL, array_id bigint,"
    "  submit_ms bigint NOT NULL, end_ms bigint NOT NULL, state bigint NOT NULL,"
    "  checksum bigint NOT NULL, body bytea NOT NULL, room bytea NOT NULL) WITH (fillfactor = 80);"
    "CREATE INDEX jobs_by_array ON jobs (array_id) WHERE array_id IS NOT NULL;"
    "CREATE TABLE loose_jobs (block bigint NOT NULL, uid bigint NOT NULL, key bigint NOT NULL,"
    "  stage bigint NOT NULL, submit_ms bigint NOT NULL, marks bigint NOT NULL,"
    "  PRIMARY KEY (block, uid, key)) WITH (fillfactor = 80);"
    "CREATE TABLE summaries (block bigint PRIMARY KEY, first_submit_ms bigint NOT NULL,"
    "  last_end_ms bigint NOT NULL, checksum bigint NOT NULL, sieve bytea NOT NULL);"
    "ALTER TABLE summaries ALTER sieve SET STORAGE EXTERNAL;"
    "CREATE TABLE gists (key bigint PRIMARY KEY, checksum bigint NOT NULL, body bytea NOT NULL);"
    "ALTER TABLE gists ALTER body SET STORAGE EXTERNAL;"
    "CREATE INDEX summaries_by_time ON summaries (last_end_ms, first_submit_ms);"
    "CREATE TABLE steps (job bigint NOT NULL, id bigint NOT NULL, live bigint NOT NULL,"
    "  checksum bigint NOT NULL, body bytea NOT NULL, PRIMARY KEY (job, id));"
    "CREATE INDEX live_steps ON steps (job, id) WHERE live = 1;",
};

static enum err_code read_version(struct database *db, int64_t *version, struct err *err)
{
    TRY(database_number(db, BARE("SELECT version FROM fence"), version, err));
    return database_check_version(db, *version, COUNT_OF(steps), err);
}

/* For a writer that is no controller. It holds no lease, so a controller that starts ousts it. */
static enum err_code borrow_epoch(struct database *db, int64_t *epoch, struct err *err)
{
    static const char sql[] = "UPDATE lease SET epoch = " POSTGRES_NEXT_EPOCH ", holder = ''"
                              " WHERE expires < clock_timestamp() RETURNING epoch";
    TRY(database_number(db, BARE(sql), epoch, err));
    if (!*epoch)
        return err_set(err, ERR_TRY_LATER, "a controller is running on %s; stop it first",
                       db->name);
    return ERR_NONE;
}

/* An earlier writer may be paused in a transaction, with its locks, so its session is ended. Once
 * the fence has moved, that transaction is either whole in the store or never will be. */
static enum err_code claim(struct database *db, int64_t epoch, struct err *err)
{
    static const char oust[] =
        "SELECT pg_terminate_backend(pid) FROM pg_stat_activity"
        " WHERE datname = current_database() AND usename = session_user"
        " AND application_name = '" POSTGRES_WRITER_NAME "' AND pid <> pg_backend_pid()"
        " AND (SELECT epoch FROM lease) = $1";
    static const char move[] = "UPDATE fence SET epoch = $1"
                               " WHERE epoch <= $1 AND (SELECT epoch FROM lease) = $1 RETURNING 1";
    int64_t moved = 0;
    TRY(database_select(db, STATEMENT(oust, NUMBER(epoch)), NULL, NULL, err));
    TRY(database_number(db, STATEMENT(move, NUMBER(epoch)), &moved, err));
    return moved ? ERR_NONE
                 : err_set(err, ERR_TRY_LATER, "another controller has taken over %s", db->name);
}

static enum err_code migrate(struct database *db, script_fn *run, struct err *err)
{
    int64_t version = 0;
    TRY(read_version(db, &version, err));
    for (; version < (int64_t)COUNT_OF(steps); version++) {
        AUTO_FREE char *sql =
            xasprintf("UPDATE fence SET version = %" PRId64 "; %s", version + 1, steps[version]);
        TRY(run(db, sql, err));
    }
    return ERR_NONE;
}

static enum err_code warn_if_unsafe(struct database *db, struct err *err)
{
    int64_t syncs = 0;
    TRY(database_number(db, BARE("SELECT 1 WHERE current_setting('fsync') = 'on'"), &syncs, err));
    if (!syncs)
        log_warning("%s has fsync off, so a power cut there can lose acknowledged jobs", db->name);
    return ERR_NONE;
}

enum err_code postgres_format_settle(struct database *db, enum database_use use, script_fn *run,
                                     int64_t *epoch, struct err *err)
{
    TRY(run(db, session, err));
    if (use != DATABASE_READ)
        TRY(run(db, foundation, err));
    TRY(read_version(db, &(int64_t){0}, err));
    if (use != DATABASE_WRITE)
        return ERR_NONE;
    if (!*epoch)
        TRY(borrow_epoch(db, epoch, err));
    TRY(claim(db, *epoch, err));
    TRY(migrate(db, run, err));
    return warn_if_unsafe(db, err);
}
