/* archive.h - reading the records that are never loaded, beside the store's own thread. */
#ifndef STORE_ARCHIVE_H
#define STORE_ARCHIVE_H

#include "base/err.h"
#include "model/changes.h"
#include "store/place.h"

struct archive_range {
    enum record_kind kind;
    struct bytes from;   /* the least name */
    struct bytes before; /* all names are less than this */
};

/* Both are lent for the call. False if it wants no more. */
typedef bool archive_visit_fn(void *context, struct bytes name, struct bytes body);

/* From the greatest name down. It holds a read transaction, so `visit` must not dawdle. */
MUST_USE enum err_code archive_read(const struct store_place *place, struct archive_range range,
                                    archive_visit_fn *visit, void *context, struct err *err);

#endif
