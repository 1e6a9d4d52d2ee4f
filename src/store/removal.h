/* removal.h - the marks that a move leaves: one by which the old store refuses to be opened, and
 * one by which a move that was interrupted knows its own work.
 */
#ifndef STORE_REMOVAL_H
#define STORE_REMOVAL_H

#include "model/bundle.pb-c.h"
#include "store/store.h"

/* `kind` is RECORD_DEPARTURE or RECORD_ARRIVAL. *removal lives in the arena, or is NULL. */
MUST_USE enum err_code removal_read(const struct store_place *place, enum record_kind kind,
                                    struct arena *arena, Removal **removal, struct err *err);

/* With NULL, it takes the mark away again. */
MUST_USE enum err_code removal_mark_departure(struct store *store, const Removal *removal,
                                              struct err *err);

/* ERR_INVALID if the store was moved. */
MUST_USE enum err_code removal_check(struct store *store, struct err *err);

/* If the folder has an SQLite store that was moved, renames it, to make room for another. */
MUST_USE enum err_code removal_set_aside(const char *folder, struct err *err);

#endif
