/* usage.h - what a tree holds, by user, group, age and folder.
 *
 * Only regular files count as files, and one with several names counts once, where it is first
 * met. A managed root's own folder, and so its quarantine, is left out.
 */
#ifndef FS_SCAN_USAGE_H
#define FS_SCAN_USAGE_H

#include <glib.h>

#include "base/arena.h"
#include "base/err.h"
#include "fs/show.h"

enum {
    USAGE_AGES = 8,
    USAGE_MOST_FOLDERS = 50000, /* further ones count in their parents */
};

/* The age at which each band starts. */
extern const int usage_age_days[USAGE_AGES];

struct amount {
    uint64_t files;
    uint64_t bytes;
    uint64_t disk_bytes;
};

struct owner_usage {
    uint32_t id;
    struct amount amount;
};

struct folder_usage {
    struct folder_usage *parent;
    const char *name;
    struct amount amount; /* of all that is under it */
};

struct usage_request {
    const char *path;
    size_t folder_depth; /* how far down folders have figures of their own */
    unsigned threads;    /* at most; 0 for the usual */
    size_t link_memory;  /* keys of the map of hard links, past which they go to a file; or 0 */
    struct progress *progress; /* may be NULL */
};

struct usage {
    struct amount total;
    uint64_t folders;
    uint64_t symlinks;
    uint64_t others;
    uint64_t further_names; /* of files that were counted under another */
    uint64_t mounts;        /* not entered */
    uint64_t unreadable;    /* the first few are reported on standard error */
    struct amount by_age[USAGE_AGES];
    GHashTable *by_user; /* from GUINT_TO_POINTER(id) to struct owner_usage, as is the next */
    GHashTable *by_group;
    GPtrArray *by_folder; /* of struct folder_usage: the top, and each after its parent */
    struct arena arena;
};

/* Fills a zeroed `usage`, which is to be freed whatever the outcome. */
MUST_USE enum err_code usage_measure(const struct usage_request *request, struct usage *usage,
                                     struct err *err);
void usage_free(struct usage *usage);
#define AUTO_USAGE __attribute__((cleanup(usage_free)))

#endif
