/* io.h - whole reads and writes on blocking descriptors. */
#ifndef BASE_IO_H
#define BASE_IO_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/resource.h>
#include <sys/types.h>

#include "base/buf.h"
#include "base/err.h"

/* Closes *fd unless it is negative, and leaves errno alone. */
void io_close(int *fd);
#define AUTO_CLOSE __attribute__((cleanup(io_close)))

/* Moves a descriptor out of an AUTO_CLOSE variable. */
int io_take(int *fd);

/* False, with errno set, if not all of it was written. */
MUST_USE bool io_write_all(int fd, const void *bytes, size_t length);

/* Both append to `out`, and give ERR_TOO_BIG past `limit` bytes. `name` is for messages. */
MUST_USE enum err_code io_read_all(int fd, const char *name, size_t limit, struct buf *out,
                                   struct err *err);
MUST_USE enum err_code io_read_file(const char *path, size_t limit, struct buf *out,
                                    struct err *err);

/* Appends all that a child of ours writes. False if its end did not come in time, or on an error.
 */
MUST_USE bool io_read_in_time(int fd, int patience_ms, struct buf *out);

/* A file in memory that holds the text, to be read from its start. It is close-on-exec. */
MUST_USE enum err_code io_open_text(const char *text, int *fd, struct err *err);

/* Like mkdir -p. On failure the message names the folder that could not be made. */
MUST_USE enum err_code io_make_folders(const char *path, mode_t mode, struct err *err);

/* So that the names in it outlast a power cut. */
MUST_USE enum err_code io_sync_folder(const char *path, struct err *err);

/* A job's or task's files, close-on-exec. Output is always appended, so that a second writer
 * overwrites nothing. */
MUST_USE enum err_code io_open_input(const char *path, int *fd, struct err *err);
MUST_USE enum err_code io_open_output(const char *path, bool empties, bool makes_folders, int *fd,
                                      struct err *err);

/* Opens /dev/null as any of the three that is closed. Else a file that we open could take its
 * place, and be written to as if it were. */
void io_fill_standard_descriptors(void);

/* Lets the process open as many files as it may. Returns the limit as it was. */
struct rlimit io_raise_open_file_limit(void);

#endif
