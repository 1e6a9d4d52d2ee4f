/* search.h - finding the attempts that a query may be after, a block of ids at a time. Private to
 * src/store.
 *
 * It reads the loose attempts' index once, and then only the summaries that can match. It opens no
 * transaction between calls.
 */
#ifndef STORE_SEARCH_H
#define STORE_SEARCH_H

#include "store/database.h"
#include "store/history.h"

struct search;

/* It borrows what the wish points to. The caller owns the result. search_free accepts NULL. */
MUST_USE enum err_code search_new(struct database *db, const struct history_wish *wish,
                                  struct search **search, struct err *err);
void search_free(struct search *search);

bool search_is_over(const struct search *search);

/* Appends the keys of the next block's attempts whose records are to be read. There may be none. */
MUST_USE enum err_code search_next(struct search *search, struct database *db, GArray *keys,
                                   struct err *err);

/* Of a query that names jobs: all their keys, in order, and the least id that has none, or 0. */
MUST_USE enum err_code search_by_id(struct database *db, const struct history_wish *wish,
                                    GArray *keys, uint64_t *least_unknown_id, struct err *err);

#endif
