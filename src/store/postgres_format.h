/* postgres_format.h - the store's tables in PostgreSQL, all in the schema `drover`, and the claim
 * by which a writer shuts out those before it.
 *
 * `lease` says who may lead. `fence` holds the epoch of the one writer, and every transaction that
 * writes begins by updating that row. They are two rows so that a writer that is stuck in a
 * transaction cannot keep the lease from passing.
 */
#ifndef STORE_POSTGRES_FORMAT_H
#define STORE_POSTGRES_FORMAT_H

#include "store/database.h"

#define POSTGRES_WRITER_NAME "drover writer"

/* It follows the database's clock, so that epochs still rise after a restore or a move. */
#define POSTGRES_NEXT_EPOCH \
    "greatest(epoch + 1, (extract(epoch FROM clock_timestamp()) * 1000)::bigint)"

/* Runs several statements, which need not be static, as one transaction. */
typedef enum err_code script_fn(struct database *db, const char *sql, struct err *err);

/* Makes a new connection fit for its use. A writer takes *epoch, or is given one if that is 0. */
MUST_USE enum err_code postgres_format_settle(struct database *db, enum database_use use,
                                              script_fn *run, int64_t *epoch, struct err *err);

#endif
