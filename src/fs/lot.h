/* lot.h - some of one user's files that are due, or that went into quarantine together.
 *
 *     due.MS/ or held.MS/    in the user's vault, named for when it was made
 *         N.list             a PurgeList
 *         N/                 in a held lot, the user's: that list's files, each named by its slot
 *         terms              there only once the owner has been told
 *
 * Records have a checksum, and are replaced whole. A lot has one thread.
 */
#ifndef FS_LOT_H
#define FS_LOT_H

#include <glib.h>

#include "base/arena.h"
#include "fs/purge_list.h"
#include "fs/root.h"

enum lot_kind {
    LOT_DUE,
    LOT_HELD,
};

struct lot {
    char *name; /* NULL unless it is open */
    enum lot_kind kind;
    uint32_t uid;
    int vault;
    int fd;
    GArray *lists; /* their numbers, as uint32_t, when it was opened; then those written since */
    bool has_terms;
    int64_t told_ms;
    int64_t until_ms;
};

void lot_close(struct lot *lot);
#define AUTO_LOT __attribute__((cleanup(lot_close)))

/* Both fill a zeroed lot, which is to be closed whatever the outcome. */
MUST_USE enum err_code lot_make(const struct root *root, uint32_t uid, enum lot_kind kind,
                                struct lot *lot, struct err *err);
MUST_USE enum err_code lot_open(const struct root *root, uint32_t uid, const char *name,
                                struct lot *lot, struct err *err);

/* Adds the names of the user's lots of a kind, newest first. */
MUST_USE enum err_code lot_list_names(const struct root *root, uint32_t uid, enum lot_kind kind,
                                      struct strlist *names, struct err *err);

/* `*list` is NULL if it has been removed meanwhile. ERR_DAMAGED if it is not as it was written. */
MUST_USE enum err_code lot_read_list(const struct lot *lot, uint32_t number, struct arena *arena,
                                     PurgeList **list, struct err *err);

/* In a held lot it is on disk when this returns. A due list that is lost costs only a new notice.
 */
MUST_USE enum err_code lot_write_list(struct lot *lot, uint32_t number, const PurgeList *list,
                                      struct err *err);
MUST_USE enum err_code lot_write_terms(struct lot *lot, int64_t told_ms, int64_t until_ms,
                                       struct err *err);

/* The folder of a held list's files. They set errno. */
int lot_make_slots(const struct lot *lot, uint32_t number);
int lot_open_slots(const struct lot *lot, uint32_t number);

/* Fails, and keeps the list, if anything is still in its slots. */
MUST_USE enum err_code lot_remove_list(const struct lot *lot, uint32_t number, struct err *err);

/* For a list that holds no more files. Whatever its owner has put in its slots goes to their gate,
 * where it is purged like any other file. */
MUST_USE enum err_code lot_clear_list(const struct lot *lot, uint32_t number, struct err *err);

/* Does nothing while it has a list. */
void lot_remove_if_empty(const struct lot *lot);

#endif
