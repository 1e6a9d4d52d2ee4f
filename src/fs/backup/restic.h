/* restic.h - the repository that holds a file system's backups.
 *
 * restic gets the password by descriptor, and the repository's name, which can hold another, in
 * its environment. Neither is ever an argument.
 */
#ifndef FS_BACKUP_RESTIC_H
#define FS_BACKUP_RESTIC_H

#include <jansson.h>

#include "base/arena.h"
#include "fs/tool.h"
#include "model/filesystem.pb-c.h"

struct restic {
    struct arena arena;
    int password; /* 0 unless it is open */
    const char *variable;
    const char *cache;
    const char *tag; /* that this file system's snapshots have, and no others */
};

/* Fills a zeroed one, which is to be closed whatever the outcome. The file system must have a
 * backup rule. A password file that anyone else could read is refused. */
MUST_USE enum err_code restic_open(const FileSystem *filesystem, const char *cluster,
                                   struct restic *restic, struct err *err);
void restic_close(struct restic *restic);
#define AUTO_RESTIC __attribute__((cleanup(restic_close)))

/* `words` are those after the program's name. */
MUST_USE enum err_code restic_start(const struct restic *restic, const char *const *words,
                                    struct tool *tool, struct err *err);
MUST_USE enum err_code restic_run(const struct restic *restic, const char *const *words,
                                  struct err *err);

/* The next line that is JSON, for the caller to release; NULL at the end. */
json_t *restic_next(FILE *stream);

/* Of an object's members. What is absent is empty, or 0. */
const char *restic_text(const json_t *object, const char *key);
uint64_t restic_number(const json_t *object, const char *key);
struct timespec restic_time(const json_t *object, const char *key);

struct snapshot {
    const char *id;
    const char *top; /* the folder that was backed up */
    int64_t at_ms;
};

/* Newest first. They live as long as `restic`. */
MUST_USE enum err_code restic_list_snapshots(struct restic *restic, struct snapshot **snapshots,
                                             size_t *count, struct err *err);

#endif
