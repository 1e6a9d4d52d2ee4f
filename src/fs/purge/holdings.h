/* holdings.h - reading what is due or in quarantine, as its owner or as root. It takes no lock, so
 * it may be done during a purge. */
#ifndef FS_PURGE_HOLDINGS_H
#define FS_PURGE_HOLDINGS_H

#include "fs/purge/batch.h"

#define HOLDINGS_EVERYONE UINT32_MAX

/* Lent to the callback. */
struct holding {
    const struct batch *batch;
    const PurgeList *list;
    const PurgeFile *file;
    int slots;          /* these two, if it is held */
    struct facts facts; /* as it is now */
};

struct holdings_query {
    const struct root *root;
    enum batch_kind kind;
    uint32_t uid;
    const char *below; /* a file or folder, as "/a/b"; "" for all */
    void (*found)(void *context, const struct holding *holding);
    void (*end_list)(void *context); /* after the last file of each list; may be NULL */
    void *context;
};

/* Newest batches first. A due file that has been used since its notice is left out, as is a held
 * one that has been restored. Lists that cannot be read are an error, once the others have been. */
MUST_USE enum err_code holdings_each(const struct holdings_query *query, struct err *err);

/* The uid that --user names, which only root may give for another; root's default is everyone. */
MUST_USE enum err_code holdings_choose_user(const char *name, uint32_t *uid, struct err *err);

#endif
