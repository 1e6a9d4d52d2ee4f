/* shields.h - what a purge must leave alone just now: the paths of jobs, exemptions, other file
 * systems of the site, and the cluster's folder. Once made, it is safe from any thread.
 */
#ifndef FS_SHIELDS_H
#define FS_SHIELDS_H

#include "fs/purge_list.h"
#include "fs/root.h"

enum {
    SHIELD_WHOLE = 1,   /* nothing is taken */
    SHIELD_WAITING = 2, /* a waiting job's: files get one more purge period */
};

struct shields;

/* Where a path has got to among the shields, and those that it is under. */
struct cover {
    struct shield *shield; /* NULL if there are none further down */
    unsigned flags;
};

/* Asks the controller. Any doubt is a failure. */
MUST_USE enum err_code shields_ask(const char *filesystem, const struct root *root,
                                   struct shields **shields, struct err *err);
void shields_free(struct shields *shields);

struct cover shields_top(const struct shields *shields);
struct cover shields_step(struct cover folder, const char *name);

/* For each of a list's folders. The caller frees the array. */
struct cover *shields_cover_list(const struct shields *shields, const PurgeList *list);

/* The flags of a file in that folder. */
unsigned shields_over_file(const struct shields *shields, struct cover folder, const char *name,
                           uint32_t uid, uint32_t gid);

/* A running job that shields everyone's files, or 0. */
uint64_t shields_job_at_top(const struct shields *shields);

#endif
