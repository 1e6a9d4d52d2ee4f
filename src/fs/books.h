/* books.h - for ledger.c: one count of a file system, and the users, groups and projects in it. */
#ifndef FS_BOOKS_H
#define FS_BOOKS_H

#include "fs/native.h"
#include "fs/usage.h"

struct books {
    const FileSystem *filesystem;
    struct root root;
    const struct native_driver *driver; /* NULL if it has none that works here */
    struct native native;
    int64_t began_ms;
    SpaceList *before;  /* as the controller has them */
    GHashTable *by_key; /* those of this count, as are the next */
    SpaceList report;
    GHashTable *uncounted; /* those that failed, or that have not been reached */
    size_t failures;
    struct usage_request request; /* but for its path */
    struct usage whole;
    struct usage gates; /* which that leaves out; it has no tables unless root is the keeper */
    bool has_whole;
    GHashTable *held_by_group; /* for allowance.c; NULL until it is wanted */
    GHashTable *by_primary_group; /* users, once they have been looked up */
    struct arena arena;
};

/* Fills zeroed books, which are to be closed whatever the outcome. */
MUST_USE enum err_code books_open(const FileSystem *filesystem, struct books *books,
                                  struct err *err);
void books_close(struct books *books);
#define AUTO_BOOKS __attribute__((cleanup(books_close)))

/* Each gives the one that is there already, if any. A new one is uncounted. */
Space *books_add(struct books *books, const Space *space);
Space *books_add_id(struct books *books, QuotaRule__Subject subject, uint32_t id);

/* The folder that holds one for each of a kind; empty if there is none. */
const char *books_folders(const struct books *books, QuotaRule__Subject subject);

/* Adds those of a kind that the rules name, and those that have a folder. */
void books_add_known(struct books *books, QuotaRule__Subject subject);

/* Its own folder, in full; NULL if it has none, or a link leads there. `*is_steady` is whether only
 * the keeper could put another in its place. */
const char *books_folder_of(struct books *books, const Space *space, bool *is_steady);

/* Tells the controller of all that were counted. */
MUST_USE enum err_code books_send(struct books *books, struct err *err);

#endif
