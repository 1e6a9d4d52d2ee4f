/* show.h - paths, amounts and progress, for people. */
#ifndef FS_SHOW_H
#define FS_SHOW_H

#include <stdbool.h>
#include <stdint.h>

#include "base/buf.h"
#include "sheet/sheet.h"

/* Appends a path of any bytes as one line of UTF-8, from which they can be had again: a backslash
 * is doubled, and a control character or stray byte is \xHH, as in the shell's $'...'. */
void show_path(struct buf *out, const char *path);
void show_path_cell(struct sheet *sheet, const char *path);

/* Cells in which 0 is nothing, as it is of a limit. */
void show_bytes_if_any(struct sheet *sheet, uint64_t bytes);
void show_count_if_any(struct sheet *sheet, uint64_t count);

/* "1 file (4K)", "12 files (1.5G)". */
void show_files(struct buf *out, uint64_t files, uint64_t bytes);

/* A line on standard error: rewritten in place on a terminal, and elsewhere written now and then,
 * if it was asked for. It has one thread. */
struct progress {
    bool is_on_terminal;
    bool is_asked_for;
    bool is_drawn;
    int64_t next_ms;
};

struct progress progress_start(bool is_asked_for);
void progress_show(struct progress *progress, const char *doing, uint64_t files, uint64_t bytes);
void progress_end(struct progress *progress);

#endif
