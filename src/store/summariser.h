/* summariser.h - chooses when the writer brings a block's summary up to date. Private to src/store.
 *
 * That rewrites its sieve and shelves, so retired attempts stay loose until there are enough to
 * share the cost. Its counts only steer: readers find an attempt wherever it is.
 */
#ifndef STORE_SUMMARISER_H
#define STORE_SUMMARISER_H

#include "store/database.h"

struct summariser;

/* The caller owns the result. summariser_free accepts NULL. */
struct summariser *summariser_new(void);
void summariser_free(struct summariser *summariser);

/* Counts what an earlier writer left loose. */
MUST_USE enum err_code summariser_resume(struct summariser *summariser, struct database *db,
                                         struct err *err);

/* Of each change that is written. */
void summariser_note(struct summariser *summariser, const struct change *change);

/* Before the transaction ends. Its work is in proportion to the changes since the last call. */
MUST_USE enum err_code summariser_catch_up(struct summariser *summariser, struct database *db,
                                           struct err *err);

/* Forgets the changes since then, as when their transaction has failed. */
void summariser_start_over(struct summariser *summariser);

#endif
