/* script.h - a job script's text, whichever editor saved it and whichever dialect it is in. */
#ifndef BASE_SCRIPT_H
#define BASE_SCRIPT_H

#include <stdbool.h>
#include <stddef.h>

#include "base/buf.h"
#include "base/err.h"

/* Leaves `text` as a Unix editor would have saved it: UTF-8 if it was UTF-16 or UTF-32, no byte
 * order mark, and LF line ends. The lines down to the first command show which line end the file
 * uses; if that is LF, any CR further on may be data, and stays. */
MUST_USE enum err_code script_clean(struct buf *text, struct err *err);

/* The number of the first line that ends in CR LF; 0 if none does, or if `text` holds binary. */
size_t script_find_crlf(const struct buf *text);
#define SCRIPT_STRAY_CRLF \
    "this line ends in CR LF, unlike those above it, so the CR is kept as data; if it is not, " \
    "run dos2unix on the file"

/* A line of a script, which it points into. Start with a zeroed one. */
struct script_line {
    const char *start;
    size_t length; /* without the LF */
    size_t indent;
    size_t number;
};

/* Moves to the next line; false if there is none. */
bool script_next_line(const struct buf *text, struct script_line *line);

/* Whether it is neither blank nor a comment. */
bool script_line_is_command(const struct script_line *line);

#endif
