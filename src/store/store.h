/* store.h - the controller's durable state and the history of all jobs.
 *
 * A store is used by one thread at a time. Any number of histories may be read beside it.
 */
#ifndef STORE_STORE_H
#define STORE_STORE_H

#include "base/err.h"
#include "model/changes.h"
#include "store/place.h"

struct store;

/* Creates the folder and an empty store if there is none, and migrates an older one. One that is
 * newer, or damaged, is refused and left as it was. store_close accepts NULL.
 *
 * Under PostgreSQL it shuts out every earlier writer. A place without a term is refused while a
 * controller leads. After a failure of the database the store must be opened again. */
MUST_USE enum err_code store_open(const struct store_place *place, struct store **store,
                                  struct err *err);
void store_close(struct store *store);

/* What they are given is lent for the call. */
struct store_loader {
    enum err_code (*record)(void *context, enum record_kind kind, struct bytes name,
                            struct bytes body, struct err *err);
    enum err_code (*job)(void *context, struct bytes packed, struct err *err);
    void *context;
    enum err_code (*step)(void *context, const Step *step, struct err *err);
};

/* Gives every record, every live job, and then every open step. ERR_DAMAGED if any is altered or
 * missing. A blob is given without its body, and of very many only some are checked. */
MUST_USE enum err_code store_load(struct store *store, const struct store_loader *loader,
                                  struct totals *totals, struct err *err);

/* All or nothing, and synced before it returns. On a full disk it gives ERR_DISK_FULL, and frees
 * the space that was kept aside, so that a few more commits can be made. If PostgreSQL
 * does not answer, ERR_OUTCOME_UNKNOWN: only the next to open the store can tell. */
MUST_USE enum err_code store_commit(struct store *store, const struct changes *changes,
                                    struct err *err);

/* As last committed. */
struct totals store_totals(const struct store *store);

/* Checked, and copied into the arena. body->data is NULL if there is no such record. */
MUST_USE enum err_code store_read_record(struct store *store, enum record_kind kind,
                                         struct bytes name, struct arena *arena, struct bytes *body,
                                         struct err *err);

/* Whether a commit can be made. */
MUST_USE enum err_code store_probe(struct store *store, struct err *err);

/* Puts space aside, if that is not done and there is room to spare. */
MUST_USE enum err_code store_keep_space(struct store *store, struct err *err);

/* Reads between these two take the store's locks once. Nothing may be written meanwhile. */
void store_begin_reading(struct store *store);
void store_end_reading(struct store *store);

/* Fills in the parts that the hashes name. They live in the arena. */
MUST_USE enum err_code store_read_payload(struct store *store, Payload *hashes, Payload *payload,
                                          struct arena *arena, struct err *err);

#endif
