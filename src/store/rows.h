/* rows.h - jobs, steps and records as rows: their keys and checksums, both ways. */
#ifndef STORE_ROWS_H
#define STORE_ROWS_H

#include "model/bundle.pb-c.h"
#include "model/store.pb-c.h"
#include "store/database.h"

/* An attempt's key orders rows by job and then by attempt. */
enum {
    ATTEMPT_BITS = 20
};
#define LARGEST_JOB_ID (UINT64_MAX >> (ATTEMPT_BITS + 1))
int64_t rows_job_key(uint64_t id, uint32_t attempt);

int64_t rows_checksum(int64_t key, struct bytes name, struct bytes body);

/* What the readers below take. More columns may follow. */
#define RECORD_COLUMNS "kind, body, checksum, name"
#define JOB_COLUMNS "key, body, checksum"
#define STEP_COLUMNS "job, body, checksum, id"
enum {
    COLUMN_KEY,
    COLUMN_BODY,
    COLUMN_CHECKSUM,
    COLUMN_NAME,
    COLUMN_STEP = COLUMN_NAME,
};

/* Whether it has the parts that model/job.h promises. */
bool rows_job_is_sound(const Job *job);

/* Each gives ERR_DAMAGED for a row that was altered. */
MUST_USE enum err_code rows_check_job(const struct database *db, const struct datum *row,
                                      struct err *err);
MUST_USE enum err_code rows_check_record(const struct database *db, const struct datum *row,
                                         struct err *err);
MUST_USE enum err_code rows_read_job(const struct database *db, const struct datum *row,
                                     struct arena *arena, Job **job, struct err *err);
MUST_USE enum err_code rows_read_step(const struct database *db, const struct datum *row,
                                      struct arena *arena, Step **step, struct err *err);

/* Checked, and copied into the arena. body->data is NULL if there is no such record. */
MUST_USE enum err_code rows_get_record(struct database *db, enum record_kind kind,
                                       struct bytes name, struct arena *arena, struct bytes *body,
                                       struct err *err);

/* Zeroes, in a store that has had no commit. */
MUST_USE enum err_code rows_get_ledger(struct database *db, Ledger *ledger, struct err *err);

/* Zeroes, in one from which nothing has been archived. */
MUST_USE enum err_code rows_get_horizon(struct database *db, Horizon *horizon, struct err *err);

/* ERR_DAMAGED unless the ledger's count of `what` is the one found. */
MUST_USE enum err_code rows_check_count(const struct database *db, const char *what,
                                        uint64_t expected, uint64_t found, struct err *err);

/* Within a transaction. */
MUST_USE enum err_code rows_write(struct database *db, const struct change *change,
                                  struct err *err);
MUST_USE enum err_code rows_write_ledger(struct database *db, const Ledger *ledger,
                                         struct err *err);

#endif
