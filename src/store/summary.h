/* summary.h - the gists of a block's retired attempts, as one row. Private to src/store.
 *
 * Every attempt is either in `loose_jobs` or in its block's summary. Both only repeat what `jobs`
 * holds, so a backup has neither.
 */
#ifndef STORE_SUMMARY_H
#define STORE_SUMMARY_H

#include "base/buf.h"
#include "store/database.h"
#include "store/sieve.h"

/* A zeroed one is ready to be read into. The sieve and the times may be wider than its gists. */
struct summary {
    struct buf gists; /* by key */
    struct sieve sieve;
    int64_t first_submit_ms;
    int64_t last_end_ms;
    bool is_damaged; /* and so empty */
};

void summary_free(struct summary *summary);
#define AUTO_SUMMARY __attribute__((cleanup(summary_free)))

/* It is empty if the block has none. */
MUST_USE enum err_code summary_read(struct database *db, int64_t block, struct summary *summary,
                                    struct err *err);

/* Always fails. */
enum err_code summary_refuse_damaged(const struct database *db, int64_t block, struct err *err);

/* Within a transaction, takes in the block's retired attempts that are loose, and leaves out the
 * `dropped` keys, which ascend. Damage that it meets is logged, and is left for readers to meet. */
MUST_USE enum err_code summary_update(struct database *db, int64_t block, const int64_t *dropped,
                                      size_t dropped_count, struct err *err);

#endif
