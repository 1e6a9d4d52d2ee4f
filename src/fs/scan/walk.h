/* walk.h - a parallel walk of a tree, by descriptor.
 *
 * It follows no link, enters no mount and moves no access time. Any depth takes a few hundred
 * descriptors, and memory follows the depth, not the number of files. A large folder is shared
 * among the threads. What is renamed meanwhile may be missed, or met twice.
 */
#ifndef FS_SCAN_WALK_H
#define FS_SCAN_WALK_H

#include "base/buf.h"
#include "fs/facts.h"
#include "fs/workers.h"

struct walk_folder {
    struct walk_folder *parent; /* NULL at the top */
    const char *name;
    size_t depth;
    uint64_t serial; /* no other of this walk has it, whereas addresses are used again */
    struct facts facts;
    void *mark; /* these two are the visitor's, and start as the parent's */
    unsigned flags;
};

struct walk_entry {
    const char *name;
    struct facts facts;
};

/* But for `tick`, these are called from many threads at once. What they are given is lent. */
struct walk_visitor {
    /* Before anything in the folder, and for the top too. False leaves it out. */
    bool (*enter)(void *context, struct walk_folder *folder);
    /* Some of a folder's entries that are not folders. */
    void (*visit)(void *context, const struct walk_folder *folder, const struct walk_entry *entries,
                  size_t count);
    /* `name` is empty for the folder itself. `error` is EXDEV for a mount. What has merely gone is
     * not reported. */
    void (*skip)(void *context, const struct walk_folder *folder, const char *name, int error);
    void (*tick)(void *context); /* may be NULL */
    void *context;
};

/* `top` is an open folder, and stays the caller's. */
MUST_USE enum err_code walk_tree(struct workers *workers, int top,
                                 const struct walk_visitor *visitor, struct err *err);

/* Appends "/a/b/name", from the top. `name` may be empty. */
void walk_add_path(struct buf *out, const struct walk_folder *folder, const char *name);

#endif
