/* summary.h - the gists of a block's retired attempts, with their sieve and their span of time.
 * Private to src/store.
 *
 * Every attempt is either in `loose_jobs` or in its block's summary. Both only repeat what `jobs`
 * holds, so a backup has neither. The gists lie in a few rows, or shelves, by user, so that one
 * user's history reads few of the others'.
 */
#ifndef STORE_SUMMARY_H
#define STORE_SUMMARY_H

#include "base/buf.h"
#include "store/database.h"

/* A set of shelves has a bit for each. */
#define SUMMARY_ALL_SHELVES 0xFFFFU
uint32_t summary_shelf_of(uint32_t uid);

/* Appends the shelves' gists, which are in order of key within each shelf. */
MUST_USE enum err_code summary_read(struct database *db, int64_t block, uint32_t shelves,
                                    struct buf *gists, struct err *err);

struct summary_change {
    int64_t most_taken;     /* of the block's retired attempts that are loose */
    const int64_t *dropped; /* keys to leave out, which ascend */
    size_t dropped_count;
};

/* Within a transaction. Damage that it meets is logged, and is left for readers to meet. */
MUST_USE enum err_code summary_update(struct database *db, int64_t block,
                                      struct summary_change change, struct err *err);

#endif
