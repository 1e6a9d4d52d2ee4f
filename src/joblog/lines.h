/* lines.h - a text file, plain or gzipped, read a line at a time in bounded memory. */
#ifndef JOBLOG_LINES_H
#define JOBLOG_LINES_H

#include <stddef.h>

#include "base/err.h"

struct lines;

/* "-" is standard input. The caller owns the result. lines_close accepts NULL. */
MUST_USE enum err_code lines_open(const char *path, struct lines **lines, struct err *err);
void lines_close(struct lines *lines);

/* The next that is not blank, without its ending; NULL after the last. The caller may
 * change it, and it lasts until the next call. */
MUST_USE enum err_code lines_next(struct lines *lines, char **line, struct err *err);

/* Of the line last given, or of the one at fault. */
size_t lines_number(const struct lines *lines);

#endif
