/* transfer.h - a whole store, out of either engine at one instant and into an empty one.
 *
 * Both speak in the changes that would build the store, so one may feed the other.
 */
#ifndef STORE_TRANSFER_H
#define STORE_TRANSFER_H

#include "base/err.h"
#include "model/changes.h"
#include "store/place.h"

/* The change is lent for the call. */
typedef enum err_code transfer_fn(void *context, const struct change *change, struct err *err);

/* Gives every record but the ledger, by kind and name; the live jobs and their steps; and then
 * history, with a CHANGE_RETIRE_JOB straight after each job. A controller may be writing meanwhile;
 * of what it does, only old jobs that it imports may show. All is checked and counted, as by
 * store_load. */
MUST_USE enum err_code transfer_dump(const struct store_place *place, transfer_fn *visit,
                                     void *context, struct totals *totals, struct err *err);

struct database;

/* For store/expiry.h: one attempt with its ended steps; and the first records before a name. */
MUST_USE enum err_code transfer_dump_attempt(struct database *db, int64_t key, transfer_fn *visit,
                                             void *context, struct err *err);

struct transfer_range {
    enum record_kind kind;
    struct bytes before;
    size_t most;
};

MUST_USE enum err_code transfer_dump_records(struct database *db, struct transfer_range range,
                                             transfer_fn *visit, void *context, struct err *err);

/* ERR_EXISTS if the store there holds anything. It is only read. */
MUST_USE enum err_code transfer_check_empty(const struct store_place *place, struct err *err);

/* The next job id, as far as the folder remembers the commits to either engine; else 0. */
uint64_t transfer_remembered_next_id(const char *folder);

/* Makes the folder forget the commits that it saw made to an earlier store under this engine. */
void transfer_forget_commits(const struct store_place *place);

struct transfer_fill;

/* Creates the store if need be. ERR_EXISTS if it holds anything. The caller owns the result. */
MUST_USE enum err_code transfer_fill_open(const struct store_place *place,
                                          struct transfer_fill **fill, struct err *err);

/* A transfer_fn, whose context is the fill. After a failure it can only be closed. */
MUST_USE enum err_code transfer_fill_add(void *fill, const struct change *change, struct err *err);

/* From now on the folder will not take the store, while it is empty, for a new one. */
MUST_USE enum err_code transfer_fill_promise(struct transfer_fill *fill, uint64_t next_job_id,
                                             struct err *err);

/* Counts what it was given, and commits it all as one. */
MUST_USE enum err_code transfer_fill_finish(struct transfer_fill *fill, uint64_t next_job_id,
                                            struct err *err);

/* Unless it was finished, the store stays empty. Accepts NULL. */
void transfer_fill_close(struct transfer_fill *fill);

#endif
