#include <glib.h>
#include <glib/gstdio.h>

#include "store/checkpointer.h"
#include "unit.h"

enum {
    COMMITS = 2000,
    PAGES_EACH = 40,
    PAGE_BYTES = 512,
};

static int note_number(void *number, UNUSED int count, char **values, UNUSED char **names)
{
    *(int64_t *)number = g_ascii_strtoll(values[0], NULL, 10);
    return 0;
}

static int64_t run(sqlite3 *db, const char *sql)
{
    int64_t number = 0;
    assert_int_equal(sqlite3_exec(db, sql, note_number, &number, NULL), SQLITE_OK);
    return number;
}

TEST(a_writer_that_never_pauses_reuses_its_log_and_loses_nothing)
{
    g_autofree char *folder = g_dir_make_tmp(NULL, NULL);
    g_autofree char *path = g_build_filename(folder, "test.db", NULL);
    g_autofree char *log = g_strconcat(path, "-wal", NULL);
    sqlite3 *db = NULL;
    assert_int_equal(sqlite3_open(path, &db), SQLITE_OK);
    sqlite3_busy_timeout(db, 60000); /* a reader can hold the writer's lock for an instant */
    run(db, "PRAGMA page_size = 512; PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF;"
            "CREATE TABLE rows (id INTEGER PRIMARY KEY, body BLOB)");
    struct checkpointer *checkpointer = checkpointer_new(db);
    for (int i = 0; i < COMMITS; i++)
        run(db, "INSERT INTO rows (body) VALUES (zeroblob(20480))");
    GStatBuf status;
    assert_int_equal(g_stat(log, &status), 0);
    assert_true(status.st_size < COMMITS * PAGES_EACH * PAGE_BYTES / 2);
    checkpointer_free(checkpointer);
    assert_int_equal(sqlite3_close(db), SQLITE_OK);

    assert_int_equal(sqlite3_open(path, &db), SQLITE_OK);
    assert_int_equal(run(db, "SELECT count(*) FROM rows"), COMMITS);
    assert_true(run(db, "SELECT integrity_check = 'ok' FROM pragma_integrity_check"));
    assert_int_equal(sqlite3_close(db), SQLITE_OK);
    assert_int_equal(g_remove(path), 0);
    assert_int_equal(g_rmdir(folder), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_writer_that_never_pauses_reuses_its_log_and_loses_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
