/* sqlite_store.h - the open store, shared by the files that open, load and write it. */
#ifndef STORE_SQLITE_STORE_H
#define STORE_SQLITE_STORE_H

#include "model/store.pb-c.h"
#include "store/database.h"
#include "store/store.h"

enum statement {
    BEGIN,
    COMMIT,
    PUT_JOB,
    RETIRE_JOB,
    PUT_STEP,
    PUT_RECORD,
    DROP_RECORD,
    GET_RECORD,
    STATEMENT_COUNT,
};

struct store {
    char *folder;
    sqlite3 *db;
    sqlite3_stmt *statements[STATEMENT_COUNT];
    int witness_fd;
    Ledger ledger; /* as last committed */
};

/* Checked, and copied into the arena. body->data is NULL if there is no such record. */
MUST_USE enum err_code store_get_record(struct store *store, enum record_kind kind,
                                        struct bytes name, struct arena *arena, struct bytes *body,
                                        struct err *err);

#endif
