/* expired.h - finding the jobs that may leave the store. Private to src/store.
 *
 * They go by families: all the attempts of a job, or of all the tasks of an array.
 */
#ifndef STORE_EXPIRED_H
#define STORE_EXPIRED_H

#include <glib.h>

#include "store/database.h"

/* A zeroed one, with its time set, is ready. */
struct expired {
    int64_t before_ms;
    GArray *blocks; /* that may hold any */
    guint next_block;
    GArray *families; /* of the last block: ids, doubled, and odd for an array */
    guint next_family;
    GHashTable *arrays; /* the ids of those that were judged */
    GHashTable *needed; /* ids that unfinished jobs depend on; NULL until it is asked */
};

void expired_free(struct expired *expired);

/* Fills `keys`, of int64_t, with the next family's, in order; with none, at the end. */
MUST_USE enum err_code expired_next(struct expired *expired, struct database *db, GArray *keys,
                                    struct err *err);

/* Time has passed, so it looks again at what unfinished jobs depend on. */
void expired_catch_up(struct expired *expired);

/* The keys of an array, whatever their age. */
MUST_USE enum err_code expired_list_array(struct database *db, uint64_t array_id, GArray *keys,
                                          struct err *err);

#endif
