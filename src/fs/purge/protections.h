/* protections.h - what a purge must leave alone just now: the paths of jobs, exemptions, other file
 * systems of the site, and the cluster's folder. Once made, it is safe from any thread.
 */
#ifndef FS_PURGE_PROTECTIONS_H
#define FS_PURGE_PROTECTIONS_H

#include "fs/purge/purge_list.h"
#include "fs/root.h"

enum {
    PROTECT_WHOLLY = 1,     /* nothing is taken */
    PROTECT_FOR_LONGER = 2, /* a waiting job's: files get one more purge period */
};

struct protections;

/* Where a path has got to among the protections, and those that it is under. */
struct protection {
    struct protected_path *node; /* NULL if there are none further down */
    unsigned flags;
};

/* Asks the controller. Any doubt is a failure. */
MUST_USE enum err_code protections_fetch(const char *filesystem, const struct root *root,
                                         struct protections **protections, struct err *err);
void protections_free(struct protections *protections);

struct protection protections_at_top(const struct protections *protections);
struct protection protections_step(struct protection folder, const char *name);

/* For each of a list's folders. The caller frees the array. */
struct protection *protections_of_folders(const struct protections *protections,
                                          const PurgeList *list);

/* The flags of a file in that folder. */
unsigned protections_of_file(const struct protections *protections, struct protection folder,
                             const char *name, uint32_t uid, uint32_t gid);

/* A running job that protects everyone's files, or 0. */
uint64_t protections_job_at_top(const struct protections *protections);

#endif
