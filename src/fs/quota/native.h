/* native.h - the quotas that file systems keep and enforce by themselves. */
#ifndef FS_QUOTA_NATIVE_H
#define FS_QUOTA_NATIVE_H

#include <glib.h>
#include <stdbool.h>

#include "fs/root.h"
#include "model/quota.pb-c.h"

struct native {
    const struct root *root;
    const char *device; /* what is mounted there */
    GHashTable *cache;  /* for a driver that reads everyone's at once; it frees keys and values */
};

/* A limit of 0 is none. */
struct native_quota {
    uint64_t bytes;
    uint64_t files;
    QuotaRule limits;     /* with grace_s only if each has its own */
    int64_t grace_end_ms; /* 0 if it is not told */
};

struct native_target {
    QuotaRule__Subject subject;
    uint32_t id;
    const char *name;
    const char *folder; /* in full; NULL if it has none */
};

/* Those marked "?" may be NULL. */
struct native_driver {
    const char *tool;   /* ? without which it cannot work */
    bool is_by_folder;  /* users and groups have quotas only as folders do */
    bool ignores_files; /* it limits only bytes */
    /* ? False if the file system does not enforce that kind. */
    bool (*is_on)(const struct native *native, QuotaRule__Subject subject);
    /* ? Adds the ids of the users or groups that it knows, as uint32_t. */
    enum err_code (*list)(const struct native *native, QuotaRule__Subject subject, GArray *ids,
                          struct err *err);
    /* ? Makes a folder and all in it the project's. An id of 0 is replaced by the folder's. */
    enum err_code (*enrol)(const struct native *native, struct native_target *project,
                           struct err *err);
    /* ? For all of a kind. Without it, each has its own. */
    enum err_code (*set_grace)(const struct native *native, QuotaRule__Subject subject,
                               int64_t grace_s, struct err *err);
    enum err_code (*read)(const struct native *native, const struct native_target *target,
                          struct native_quota *quota, struct err *err);
    enum err_code (*set)(const struct native *native, const struct native_target *target,
                         const QuotaRule *limits, struct err *err);
};

extern const struct native_driver kernel_driver; /* ext4 and XFS */
extern const struct native_driver moosefs_driver;
extern const struct native_driver lustre_driver;
extern const struct native_driver gpfs_driver;
extern const struct native_driver weka_driver;

#endif
