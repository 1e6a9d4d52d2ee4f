/* expiry.h - one pass over history that has outlived the site's retention.
 *
 * It only reads the store. It writes an archive file, then gives the deletions of what that holds,
 * a small batch at a time, for the store's writer to commit; then it writes the next. It may be
 * given up at any point, and what is in two files is read as one. One thread uses it at a time.
 */
#ifndef STORE_EXPIRY_H
#define STORE_EXPIRY_H

#include "base/err.h"
#include "model/changes.h"
#include "store/place.h"

/* What ended before these goes. 0 keeps all of its kind. */
struct expiry_terms {
    int64_t jobs_ms;
    int64_t audit_ms;
    int64_t notices_ms;
};

struct expiry;

/* It borrows the place and `given_up`, which any thread may set to cut its work short. The caller
 * owns the result. expiry_free accepts NULL. */
struct expiry *expiry_new(const struct store_place *place, const char *folder,
                          struct expiry_terms terms, const atomic_bool *given_up);
void expiry_free(struct expiry *expiry);

/* Blocks while it writes the next file, if there is anything to put in one, and then while a dump
 * is under way. Call it only when all earlier deletions are committed. */
MUST_USE enum err_code expiry_archive(struct expiry *expiry, struct err *err);

bool expiry_has_deletions(const struct expiry *expiry);

/* Adds the next batch, which must be committed as one, and before the next is taken. */
void expiry_take_deletions(struct expiry *expiry, struct changes *changes);

#endif
