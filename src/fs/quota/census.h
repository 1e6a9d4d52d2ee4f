/* census.h - one count of a file system, and the users, groups and projects in it. */
#ifndef FS_QUOTA_CENSUS_H
#define FS_QUOTA_CENSUS_H

#include "fs/quota/native.h"
#include "fs/scan/usage.h"

struct census {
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
    struct usage gates;      /* which that leaves out; it has no tables unless root is the keeper */
    bool is_scanned;         /* those two have been tried */
    struct err scan_failure; /* if so, and they are of no use */
    GHashTable *held_by_group;    /* for allowance.c; NULL until it is wanted */
    GHashTable *by_primary_group; /* users, once they have been looked up */
    struct arena arena;
};

/* Fills a zeroed census, which is to be closed whatever the outcome. */
MUST_USE enum err_code census_open(const FileSystem *filesystem, struct census *census,
                                   struct err *err);
void census_close(struct census *census);
#define AUTO_CENSUS __attribute__((cleanup(census_close)))

/* Each gives the one that is there already, if any. A new one is uncounted. */
Space *census_add(struct census *census, const Space *space);
Space *census_add_id(struct census *census, QuotaRule__Subject subject, uint32_t id);

/* The folder that holds one for each of a kind; empty if there is none. */
const char *census_folders(const struct census *census, QuotaRule__Subject subject);

/* Adds those of a kind that the rules name, and those that have a folder. */
void census_add_known(struct census *census, QuotaRule__Subject subject);

/* Its own folder, in full; NULL if it has none, or a link leads there. `*is_steady` is whether only
 * the keeper could put another in its place. */
const char *census_folder_of(struct census *census, const Space *space, bool *is_steady);

/* Whether it is over any of its limits, soft or hard. */
bool census_is_over(const struct census *census, const Space *space);

/* Tells the controller of all that were counted. */
MUST_USE enum err_code census_send(struct census *census, struct err *err);

#endif
