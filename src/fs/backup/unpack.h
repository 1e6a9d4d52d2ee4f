/* unpack.h - writing out the files that a helper sends, with the caller's own rights.
 *
 * No link below the target is followed. A file appears only once it is whole, and replaces another
 * only if `overwrites`. A folder that exists keeps its mode; one that is made gets its old one.
 */
#ifndef FS_BACKUP_UNPACK_H
#define FS_BACKUP_UNPACK_H

#include <glib.h>
#include <stdbool.h>

#include "base/err.h"
#include "model/fs_service.pb-c.h"

/* Set the first four, and zero the rest. */
struct unpack {
    int top;
    const char *top_path;  /* for messages */
    size_t dropped_length; /* how much of each path's start `top` stands for */
    bool overwrites;

    uint64_t files; /* these four are complete after unpack_finish */
    uint64_t existing;
    uint64_t failed;
    uint64_t bytes;

    struct arrival *arriving; /* the file that is being written */
    GQueue whole;             /* those that the workers sync and put in place */
    struct workers *workers;
    GQueue made_folders; /* clones, the deepest first */
};

/* Trouble with one file is reported and counted, and is no error. */
MUST_USE enum err_code unpack_take(struct unpack *unpack, const FsAnswer *answer, struct err *err);

/* Drops a file that is not whole, and gives new folders their modes and times. */
void unpack_finish(struct unpack *unpack);

#endif
