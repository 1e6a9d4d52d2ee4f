/* rows.h - jobs, steps and records as rows: their keys and checksums, both ways. */
#ifndef STORE_ROWS_H
#define STORE_ROWS_H

#include "model/bundle.pb-c.h"
#include "model/store.pb-c.h"
#include "store/database.h"

/* An attempt's key orders rows by job and then by attempt. A block is the keys of 1,024 ids. */
#define ATTEMPT_BITS 20
#define BLOCK_BITS 30
#define LARGEST_JOB_ID (UINT64_MAX >> (ATTEMPT_BITS + 1))
int64_t rows_job_key(uint64_t id, uint32_t attempt);
uint64_t rows_key_id(int64_t key);
uint32_t rows_key_attempt(int64_t key);

/* As it is stored, so that an attempt that has not ended is in every later period. */
int64_t rows_end_ms(int64_t end_ms);

/* Hashes of the account and the name, and whether it has dependencies, each in bits of its own. */
int64_t rows_marks(const struct job_key *job);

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

/* Whether such a row has the checksum of its key, `name` and body. */
bool rows_is_whole(const struct datum *row, struct bytes name);

/* An attempt has a narrow row in `loose_jobs` from its submission until it is in a summary. */
#define STAGE_WAITING "0" /* and 1 once it has begun */
#define STAGE_RETIRED "2"

/* To follow SELECT; more conditions may follow it. Both engines join in the order given. */
#define LOOSE_JOB_ROWS \
    "jobs.key, body, checksum FROM loose_jobs loose CROSS JOIN jobs WHERE jobs.key = loose.key"

#define LIVE_JOBS_QUERY \
    "SELECT " LOOSE_JOB_ROWS " AND stage < " STAGE_RETIRED " ORDER BY block, loose.key"

/* Of a row of `jobs`, and the period from $1 to $2. */
#define JOB_IS_IN_PERIOD "end_ms >= $1 AND submit_ms <= $2"

/* 1 or 0, of a row of `jobs`. */
#define JOB_IS_LIVE \
    "(SELECT count(*) FROM loose_jobs loose WHERE block = (jobs.key >> " G_STRINGIFY( \
        BLOCK_BITS) ")" \
                    " AND loose.uid = jobs.uid AND loose.key = jobs.key AND stage " \
                    "< " STAGE_RETIRED ")"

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
