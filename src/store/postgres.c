/* postgres.c - the engine that keeps the store in PostgreSQL.
 *
 * A transaction's statements go down a pipeline, so a commit is one round trip. No wait is without
 * a limit. Any failure closes the connection, which also ends its transaction.
 */
#include "store/postgres_format.h"

#ifdef DROVER_POSTGRES

#include <endian.h>
#include <glib.h>
#include <libpq-fe.h>
#include <poll.h>
#include <string.h>

#include "base/clock.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(PGresult, PQclear)

enum {
    INT8_TYPE = 20,
    INT4_TYPE = 23,
    BINARY = 1,
    MOST_IN_FLIGHT = 4096, /* statements */
    GLANCE_MS = 50,
};

static const struct {
    const char *name;
    int patience_ms; /* with no word from the server */
} uses[] = {
    [DATABASE_READ] = {"drover reader", 60000},
    [DATABASE_WRITE] = {POSTGRES_WRITER_NAME, 20000},
    [DATABASE_LEASE] = {"drover lease", 2000},
};

struct postgres {
    struct database base;
    PGconn *connection; /* NULL after a failure */
    const struct store_term *term;
    int patience_ms;
    int64_t epoch;
    GHashTable *prepared; /* names, by the address of the text */
    size_t in_flight;
    bool was_refused; /* the last failure was the server's answer to a statement */
};

/* libpq's messages have several lines. */
static enum err_code away(const struct postgres *db, const char *why, struct err *err)
{
    g_auto(GStrv) lines = g_strsplit(why, "\n", -1);
    for (char **line = lines; *line; line++)
        g_strstrip(*line);
    g_autofree char *text = g_strjoinv(" ", lines);
    return err_set(err, ERR_TRY_LATER, "%s is away: %s", db->base.name, g_strstrip(text));
}

static enum err_code broken(const struct postgres *db, struct err *err)
{
    return away(db, db->connection ? PQerrorMessage(db->connection) : "the connection was lost",
                err);
}

static enum err_code hang_up_on(struct postgres *db, enum err_code code)
{
    if (code)
        g_clear_pointer(&db->connection, PQfinish);
    return code;
}

static enum err_code judge(struct postgres *db, const PGresult *result, struct err *err)
{
    if (PQresultStatus(result) != PGRES_FATAL_ERROR)
        return ERR_NONE;
    const char *state = PQresultErrorField(result, PG_DIAG_SQLSTATE);
    const char *message = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
    const char *name = db->base.name;
    if (!state || !message)
        return broken(db, err);
    if (g_strcmp0(PQresultErrorField(result, PG_DIAG_SEVERITY_NONLOCALIZED), "ERROR") != 0)
        return away(db, message, err);
    db->was_refused = true;
    if (g_strcmp0(PQresultErrorField(result, PG_DIAG_TABLE_NAME), "fence") == 0)
        return err_set(err, ERR_TRY_LATER, "another controller has taken over %s", name);
    if (g_str_equal(state, "53100"))
        return err_set(err, ERR_DISK_FULL, "the disk that holds %s is full", name);
    if (g_str_equal(state, "XX001") || g_str_equal(state, "XX002"))
        return err_set(err, ERR_DAMAGED, "%s is damaged: %s", name, message);
    if (g_str_equal(state, "42P01"))
        return err_set(err, ERR_NO_STORE, "%s holds no store", name);
    return err_set(err, ERR_SYSTEM, "%s: %s", name, message);
}

static enum err_code await(struct postgres *db, struct err *err)
{
    int64_t deadline_ms = clock_steady_ms() + db->patience_ms;
    while (PQisBusy(db->connection)) {
        int unsent = PQflush(db->connection);
        if (unsent < 0)
            return broken(db, err);
        if (!PQisBusy(db->connection)) /* flushing reads too */
            break;
        struct pollfd watched = {PQsocket(db->connection), unsent ? POLLIN | POLLOUT : POLLIN};
        if (poll(&watched, 1, GLANCE_MS) > 0) {
            if (!PQconsumeInput(db->connection))
                return broken(db, err);
            deadline_ms = clock_steady_ms() + db->patience_ms;
        } else if (!store_term_lasts(db->term) || clock_steady_ms() > deadline_ms) {
            return away(db, "it does not answer", err);
        }
    }
    return ERR_NONE;
}

static struct datum read_column(const PGresult *result, int column)
{
    const char *value = PQgetvalue(result, 0, column);
    size_t length = (size_t)PQgetlength(result, 0, column);
    Oid type = PQftype(result, column);
    if (type != INT8_TYPE && type != INT4_TYPE)
        return BYTES(((struct bytes){value, length}));
    uint64_t number = 0;
    memcpy((char *)&number + sizeof number - length, value, length);
    number = be64toh(number);
    return type == INT4_TYPE ? NUMBER((int32_t)number) : NUMBER(number);
}

/* Of one command; or in a pipeline, of all up to its end. */
static enum err_code take_results(struct postgres *db, row_fn *visit, void *context,
                                  struct err *err)
{
    bool in_pipeline = PQpipelineStatus(db->connection) != PQ_PIPELINE_OFF;
    struct datum row[DATABASE_MOST_VALUES];
    for (;;) {
        TRY(await(db, err));
        g_autoptr(PGresult) result = PQgetResult(db->connection);
        if (!result && PQstatus(db->connection) != CONNECTION_OK)
            return broken(db, err);
        if (!result && in_pipeline)
            continue;
        if (!result || PQresultStatus(result) == PGRES_PIPELINE_SYNC)
            return ERR_NONE;
        TRY(judge(db, result, err));
        if (!visit || PQntuples(result) == 0)
            continue;
        for (int i = 0; i < PQnfields(result); i++)
            row[i] = read_column(result, i);
        TRY(visit(context, row, err));
    }
}

static enum err_code drain(struct postgres *db, struct err *err)
{
    if (!db->connection)
        return broken(db, err);
    if (PQpipelineStatus(db->connection) == PQ_PIPELINE_OFF)
        return ERR_NONE;
    db->in_flight = 0;
    if (!PQpipelineSync(db->connection))
        return broken(db, err);
    TRY(take_results(db, NULL, NULL, err));
    return PQexitPipelineMode(db->connection) ? ERR_NONE : broken(db, err);
}

static enum err_code prepare(struct postgres *db, struct statement statement, const char **name,
                             struct err *err)
{
    *name = g_hash_table_lookup(db->prepared, statement.sql);
    if (*name)
        return ERR_NONE;
    char *made = xasprintf("s%u", g_hash_table_size(db->prepared));
    g_hash_table_insert(db->prepared, (void *)statement.sql, made);
    *name = made;
    Oid types[DATABASE_MOST_VALUES] = {0}; /* the server tells bytes from text */
    for (size_t i = 0; i < statement.count; i++)
        types[i] = statement.values[i].is_bytes ? 0 : INT8_TYPE;
    if (!PQsendPrepare(db->connection, made, statement.sql, (int)statement.count, types))
        return broken(db, err);
    return PQpipelineStatus(db->connection) == PQ_PIPELINE_OFF ? take_results(db, NULL, NULL, err)
                                                               : ERR_NONE;
}

static enum err_code dispatch(struct postgres *db, struct statement statement, struct err *err)
{
    const char *name = NULL;
    TRY(prepare(db, statement, &name, err));
    uint64_t numbers[DATABASE_MOST_VALUES];
    const char *values[DATABASE_MOST_VALUES] = {0};
    int lengths[DATABASE_MOST_VALUES] = {0};
    int formats[DATABASE_MOST_VALUES] = {0};
    for (size_t i = 0; i < statement.count; i++) {
        struct datum value = statement.values[i];
        numbers[i] = htobe64((uint64_t)value.number);
        struct bytes bytes = value.is_bytes ? value.bytes : (struct bytes){&numbers[i], 8};
        values[i] = bytes.length ? bytes.data : "";
        lengths[i] = (int)bytes.length;
        formats[i] = BINARY;
    }
    return PQsendQueryPrepared(db->connection, name, (int)statement.count, values, lengths, formats,
                               BINARY)
               ? ERR_NONE
               : broken(db, err);
}

static enum err_code select_rows(struct database *base, struct statement query, row_fn *visit,
                                 void *context, struct err *err)
{
    struct postgres *db = (struct postgres *)base;
    TRY(hang_up_on(db, drain(db, err)));
    TRY(hang_up_on(db, dispatch(db, query, err)));
    PQsetSingleRowMode(db->connection);
    return hang_up_on(db, take_results(db, visit, context, err));
}

static enum err_code run_script(struct database *base, const char *sql, struct err *err)
{
    struct postgres *db = (struct postgres *)base;
    return PQsendQuery(db->connection, sql) ? take_results(db, NULL, NULL, err) : broken(db, err);
}

static enum err_code send_statement(struct database *base, struct statement statement,
                                    struct err *err)
{
    struct postgres *db = (struct postgres *)base;
    if (db->in_flight++ >= MOST_IN_FLIGHT)
        TRY(hang_up_on(db, drain(db, err)));
    if (!db->connection || !PQenterPipelineMode(db->connection))
        return hang_up_on(db, broken(db, err));
    return hang_up_on(db, dispatch(db, statement, err));
}

/* Under any other epoch the column becomes null, which is refused, and so is all that follows. */
static enum err_code begin(struct database *base, struct err *err)
{
    static const char fence[] = "UPDATE fence SET epoch = CASE epoch WHEN $1 THEN epoch END";
    TRY(send_statement(base, BARE("BEGIN"), err));
    return send_statement(base, STATEMENT(fence, NUMBER(((struct postgres *)base)->epoch)), err);
}

static enum err_code commit(struct database *base, struct err *err)
{
    struct postgres *db = (struct postgres *)base;
    TRY(send_statement(base, BARE("COMMIT"), err));
    if (hang_up_on(db, drain(db, err)) == ERR_NONE)
        return ERR_NONE;
    if (!db->was_refused)
        err->code = ERR_OUTCOME_UNKNOWN;
    return err->code;
}

static void abandon(struct database *base, enum err_code cause)
{
    hang_up_on((struct postgres *)base, cause);
}

static void ignore_notice(UNUSED void *context, UNUSED const char *message)
{
}

/* libpq's own complaint would quote the string, which may hold a password. */
static enum err_code check_string(const char *database, struct err *err)
{
    PQconninfoOption *options = PQconninfoParse(database, NULL);
    if (!options)
        return err_set(err, ERR_INVALID,
                       "the address of the PostgreSQL database is malformed, or has a parameter "
                       "that libpq does not know");
    PQconninfoFree(options);
    return ERR_NONE;
}

/* What comes before dbname is a default, which the site's string may change. */
static PGconn *connect_to(const char *database, const char *application)
{
    const char *const settings[][2] = {
        {"connect_timeout", "2"},          {"target_session_attrs", "read-write"},
        {"keepalives_idle", "10"},         {"keepalives_interval", "5"},
        {"keepalives_count", "4"},         {"dbname", database},
        {"application_name", application},
    };
    const char *keys[COUNT_OF(settings) + 1] = {0};
    const char *values[COUNT_OF(settings) + 1] = {0};
    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        keys[i] = settings[i][0];
        values[i] = settings[i][1];
    }
    return PQconnectdbParams(keys, values, true);
}

static enum err_code open_connection(const struct store_place *place, enum database_use use,
                                     struct database **opened, struct err *err)
{
    TRY(check_string(place->database, err));
    if (!store_term_lasts(place->term))
        return err_set(err, ERR_TRY_LATER, "this controller no longer leads");
    PGconn *connection = connect_to(place->database, uses[use].name);
    const char *name = PQdb(connection);
    struct postgres *db = xmalloc(sizeof *db);
    *db = (struct postgres){
        .base = {&postgres_driver, xasprintf("the PostgreSQL database %s", name ? name : "")},
        .connection = connection,
        .term = place->term,
        .patience_ms = uses[use].patience_ms,
        .epoch = place->term && use == DATABASE_WRITE ? place->term->epoch : 0,
        .prepared = g_hash_table_new_full(NULL, NULL, NULL, free),
    };
    *opened = &db->base;
    if (PQstatus(connection) != CONNECTION_OK || PQsetnonblocking(connection, true) < 0)
        return broken(db, err);
    PQsetNoticeProcessor(connection, ignore_notice, NULL);
    return postgres_format_settle(&db->base, use, run_script, &db->epoch, err);
}

static void close_connection(struct database *base)
{
    struct postgres *db = (struct postgres *)base;
    PQfinish(db->connection);
    g_hash_table_destroy(db->prepared);
}

#else

static enum err_code open_connection(UNUSED const struct store_place *place,
                                     UNUSED enum database_use use, UNUSED struct database **opened,
                                     struct err *err)
{
    return err_set(err, ERR_UNSUPPORTED,
                   "this Drover was built without libpq, so its store cannot be in PostgreSQL");
}

#endif

const struct driver postgres_driver = {
    .witness_file = "last-commit-postgresql",
    .begin_snapshot = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY",
    .open = open_connection,
#ifdef DROVER_POSTGRES
    .close = close_connection,
    .select = select_rows,
    .begin = begin,
    .send = send_statement,
    .commit = commit,
    .abandon = abandon,
#endif
};
