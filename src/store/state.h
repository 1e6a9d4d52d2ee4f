/* state.h - the open store, shared by the files that open, load and write it. */
#ifndef STORE_STATE_H
#define STORE_STATE_H

#include <glib.h>

#include "store/rows.h"
#include "store/store.h"
#include "store/summariser.h"

struct store {
    char *folder;
    struct database *db;
    int witness_fd;
    Ledger ledger; /* as last committed */
    struct summariser *summariser;

    /* Parts of payloads by digest, so that most launches need no query. */
    GHashTable *blobs;
    size_t blob_bytes;
    bool doubts_blobs; /* one was found damaged, so a load checks them all */
};

/* As store_open, but what the folder remembers of earlier commits is not held against it. */
MUST_USE enum err_code store_open_afresh(const struct store_place *place, struct store **store,
                                         struct err *err);

/* Within a transaction. */
MUST_USE enum err_code store_write(struct store *store, const struct change *change,
                                   struct err *err);

/* Ends the open transaction with the ledger. `so_far` is how writing its changes went. */
MUST_USE enum err_code store_seal(struct store *store, enum err_code so_far, struct totals totals,
                                  struct err *err);

void store_remember_blob(struct store *store, struct bytes digest, struct bytes body);

#endif
