/* log_writer.h - joins a commit's writes to SQLite's log. Private to src/store.
 *
 * SQLite writes each page with two calls, neither on a page of the file. That is a good part of a
 * commit's cost, and each reads from the disk if the kernel has dropped that page.
 */
#ifndef STORE_LOG_WRITER_H
#define STORE_LOG_WRITER_H

#include <sqlite3.h>
#include <stdbool.h>

struct log_writer;

/* It stands in front of SQLite's default file system, for one connection. Free it after closing
 * that; log_writer_free accepts NULL. */
struct log_writer *log_writer_new(void);
void log_writer_free(struct log_writer *writer);

/* For sqlite3_open_v2. */
const char *log_writer_name(const struct log_writer *writer);

/* Around a COMMIT. Writes are held back only until the log is synced. With `synchronous = FULL`,
 * and only then, that is before any reader is told of them. What a failed commit leaves is dropped.
 */
void log_writer_begin(struct log_writer *writer);
void log_writer_end(struct log_writer *writer, bool is_committed);

#endif
