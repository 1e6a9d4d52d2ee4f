#include "store/checkpointer.h"

#include <glib.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <unistd.h>

#include "base/alloc.h"

enum {
    /* A commit's sync waits behind all that a round has sent to the disk, so rounds are small. */
    ROUND_PAGES = 300,
    LONG_LOG_PAGES = 4000,
    FEW_PAGES = 200,
    /* Past either, the writer is gaining, and must be held up. */
    MOST_ROUNDS = 6,
    MOST_LOG_PAGES = 32000,
    NICENESS = 5,
};

struct checkpointer {
    sqlite3 *writer;
    const char *path;
    sqlite3 *own; /* NULL until the first round */
    GThread *thread;
    atomic_bool is_done;
    int rounds;       /* since the log became long */
    int log_pages;    /* at the last commit */
    int folded_pages; /* of the log, after the latest round; -1 if that failed */
};

/* SQLite syncs the database only after a checkpoint that no commit has overtaken. That is the
 * writer's, which would so wait for every page of the rounds before it. */
static void sync_database(sqlite3 *db)
{
    sqlite3_file *file = NULL;
    sqlite3_file_control(db, "main", SQLITE_FCNTL_FILE_POINTER, (void *)&file);
    if (file && file->pMethods)
        file->pMethods->xSync(file, SQLITE_SYNC_NORMAL);
}

/* A failure loses nothing, since the log stays. */
static void *fold(void *context)
{
    struct checkpointer *checkpointer = context;
    UNUSED int niceness = nice(NICENESS); /* on Linux, of this thread alone */
    if (!checkpointer->own) {
        sqlite3_open_v2(checkpointer->path, &checkpointer->own,
                        SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL);
        if (checkpointer->own)
            sqlite3_db_config(checkpointer->own, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    }
    /* A connection finds the log only when it reads. */
    if (sqlite3_exec(checkpointer->own, "PRAGMA synchronous = FULL; PRAGMA schema_version", NULL,
                     NULL, NULL) ||
        sqlite3_wal_checkpoint_v2(checkpointer->own, "main", SQLITE_CHECKPOINT_PASSIVE, NULL,
                                  &checkpointer->folded_pages))
        checkpointer->folded_pages = -1;
    else
        sync_database(checkpointer->own);
    atomic_store(&checkpointer->is_done, true);
    return NULL;
}

static void await_round(struct checkpointer *checkpointer)
{
    if (checkpointer->thread)
        g_thread_join(g_steal_pointer(&checkpointer->thread));
}

void checkpointer_catch_up(struct checkpointer *checkpointer)
{
    await_round(checkpointer);
    checkpointer->rounds = 0;
    sqlite3_wal_checkpoint_v2(checkpointer->writer, "main", SQLITE_CHECKPOINT_PASSIVE, NULL, NULL);
}

/* A round begins only straight after a commit, and never beside another checkpoint. So the log is
 * not all folded, and the writer cannot start it over just then: a race that damages the database
 * in many releases of SQLite. */
static int on_commit(void *context, UNUSED sqlite3 *writer, UNUSED const char *name, int log_pages)
{
    struct checkpointer *checkpointer = context;
    if (checkpointer->thread && !atomic_load(&checkpointer->is_done) && log_pages < MOST_LOG_PAGES)
        return SQLITE_OK;
    await_round(checkpointer);
    if (log_pages <= checkpointer->log_pages)
        checkpointer->folded_pages = checkpointer->rounds = 0;
    checkpointer->log_pages = log_pages;
    int unfolded = log_pages - checkpointer->folded_pages;
    bool is_long = log_pages >= LONG_LOG_PAGES;
    if (!is_long && unfolded < ROUND_PAGES)
        return SQLITE_OK;
    if (!is_long || (unfolded > FEW_PAGES && checkpointer->rounds < MOST_ROUNDS &&
                     log_pages < MOST_LOG_PAGES)) {
        checkpointer->rounds += is_long;
        atomic_store(&checkpointer->is_done, false);
        checkpointer->thread = g_thread_try_new("checkpoint", fold, checkpointer, NULL);
    }
    if (!checkpointer->thread)
        checkpointer_catch_up(checkpointer);
    return SQLITE_OK;
}

struct checkpointer *checkpointer_new(sqlite3 *writer)
{
    struct checkpointer *checkpointer = xcalloc(1, sizeof *checkpointer);
    checkpointer->writer = writer;
    checkpointer->path = sqlite3_db_filename(writer, "main");
    sqlite3_wal_hook(writer, on_commit, checkpointer);
    return checkpointer;
}

void checkpointer_free(struct checkpointer *checkpointer)
{
    if (!checkpointer)
        return;
    sqlite3_wal_hook(checkpointer->writer, NULL, NULL);
    await_round(checkpointer);
    sqlite3_close(checkpointer->own);
    free(checkpointer);
}
