#include "stores.h"

#include <unistd.h>

#include "disk.h"
#include "store/database.h"
#include "world.h"

static struct {
    struct driver driver;
    const char *folder;
    const struct database *writer; /* the last to open it, which shuts out the others */
    bool loses_answer;
} stores;

static enum err_code open_store(const struct store_place *place, enum database_use use,
                                struct database **db, struct err *err)
{
    TRY(sqlite_driver.open(place, use, db, err));
    (*db)->driver = &stores.driver;
    free((*db)->name);
    (*db)->name = xstrdup("the store"); /* so that a trace has no temporary path */
    if (use == DATABASE_READ)
        return ERR_NONE;
    stores.writer = *db;
    /* So that checkpoints fall within a short run. */
    return database_select(*db, BARE("PRAGMA wal_autocheckpoint = 100"), NULL, NULL, err);
}

static enum err_code commit(struct database *db, struct err *err)
{
    if (db != stores.writer) {
        TALLY(COMMITS_BY_A_DEPOSED_LEADER);
        return err_set(err, ERR_TRY_LATER, "another controller leads");
    }
    bool loses_answer = stores.loses_answer && !world.is_calm;
    stores.loses_answer = false;
    if (!loses_answer || one_in(2)) {
        TRY(sqlite_driver.commit(db, err));
        TALLY(COMMITS);
    }
    if (!loses_answer)
        return ERR_NONE;
    TALLY(COMMITS_OF_UNKNOWN_OUTCOME);
    return err_set(err, ERR_OUTCOME_UNKNOWN, "the database does not answer");
}

static void put_file(const char *name, const char *text)
{
    const char *path = TEXT("%s/%s", stores.folder, name);
    unlink(path);
    if (!g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL))
        broken("set-up", "cannot write %s in %s", name, stores.folder);
}

void stores_begin(const char *folder, bool is_shared)
{
    disk_begin();
    stores = (__typeof__(stores)){sqlite_driver, folder};
    stores.driver.is_local = !is_shared;
    stores.driver.open = open_store;
    stores.driver.commit = commit;
    put_file(sqlite_driver.witness_file, "");
    put_file(STORE_SQLITE_FILE, "The store only looks whether this is here.\n");
}

bool stores_are_shared(void)
{
    return !stores.driver.is_local;
}

struct store_place stores_place(void)
{
    return (struct store_place){stores.folder, .driver = &stores.driver};
}

void stores_lose_next_answer(void)
{
    stores.loses_answer = true;
}
