/* folder.h - a cluster's folder, held by one command at a time. */
#ifndef ADMIN_FOLDER_H
#define ADMIN_FOLDER_H

#include <stdbool.h>

#include "base/arena.h"
#include "base/buf.h"
#include "base/err.h"

struct folder {
    const char *path; /* absolute, and free of links */
    int lock;         /* -1 until it is open */
    struct arena arena;
};

void folder_close(struct folder *folder);

/* `given`, or this user's default if that is NULL. The caller frees *path. */
MUST_USE enum err_code folder_choose(const char *given, char **path, struct err *err);

/* The same, but the folder of $DROVER_SOCKET comes before the default. */
MUST_USE enum err_code folder_choose_usual(const char *given, char **path, struct err *err);

/* Creates it if need be, checks that only this user can change it, and waits for its lock. */
MUST_USE enum err_code folder_open(struct folder *folder, const char *path, struct err *err);

/* The path of a file in it, which lasts until the folder is closed. */
const char *folder_file(struct folder *folder, const char *name);

bool folder_has(struct folder *folder, const char *name);

/* Of a file that holds one line. It lasts until the folder is closed; NULL if there is no file. */
char *folder_read_line(struct folder *folder, const char *name);

/* Whether the file exists and holds exactly `text`. */
bool folder_file_holds(struct folder *folder, const char *name, const struct buf *text);

/* A file is replaced in two steps, so that a crash leaves it whole. Only the first needs space. */
MUST_USE enum err_code folder_stage(struct folder *folder, const char *name, const struct buf *text,
                                    struct err *err);
MUST_USE enum err_code folder_commit(struct folder *folder, const char *name, struct err *err);

/* Both steps. */
MUST_USE enum err_code folder_replace(struct folder *folder, const char *name,
                                      const struct buf *text, struct err *err);

/* The same for a private folder of files. *staged is the path of an empty one, to fill. */
MUST_USE enum err_code folder_stage_private(struct folder *folder, const char *name,
                                            const char **staged, struct err *err);
MUST_USE enum err_code folder_commit_private(struct folder *folder, const char *name,
                                             struct err *err);
void folder_discard_private(struct folder *folder, const char *name);
MUST_USE enum err_code folder_remove_private(struct folder *folder, const char *name,
                                             struct err *err);

#endif
