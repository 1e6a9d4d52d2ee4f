/* heirlooms.h - the files that pass from one head to the next through a PostgreSQL store: the site
 * in force, the key for grants, and the certificate authority. Each is a RECORD_HEIRLOOM.
 */
#ifndef CONTROLLER_HEIRLOOMS_H
#define CONTROLLER_HEIRLOOMS_H

#include "controller/server.h"

enum heirloom {
    HEIRLOOM_SITE,
    HEIRLOOM_GRANT_KEY,
    HEIRLOOM_AUTHORITY_KEY,
    HEIRLOOM_AUTHORITY_CERTIFICATE,
    HEIRLOOM_COUNT,
};

/* A zeroed one is empty, and so is each file that the store lacks. */
struct heirlooms {
    struct buf files[HEIRLOOM_COUNT];
};

void heirlooms_free(struct heirlooms *heirlooms);
#define AUTO_HEIRLOOMS __attribute__((cleanup(heirlooms_free)))

/* Blocks, on any thread. A database that holds no store has none. */
MUST_USE enum err_code heirlooms_read(const struct store_place *place, struct heirlooms *heirlooms,
                                      struct err *err);

/* Makes the store's keys this head's. Only a head that `is_new` gives up its own authority; any
 * other must have the store's already. */
MUST_USE enum err_code heirlooms_inherit(struct server *server, const struct heirlooms *heirlooms,
                                         bool is_new, struct err *err);

/* Gives this head's to a store that has none. */
MUST_USE enum err_code heirlooms_bequeath(const struct server *server, struct store *store,
                                          struct err *err);

void heirlooms_put(struct changes *changes, enum heirloom which, const struct buf *text);

/* For a store that has moved to SQLite, where they would go stale. */
MUST_USE enum err_code heirlooms_drop(struct store *store, struct err *err);

#endif
