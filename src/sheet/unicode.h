/* unicode.h - users' text, which may be any bytes, made fit for JSON and for aligned columns. */
#ifndef SHEET_UNICODE_H
#define SHEET_UNICODE_H

#include <jansson.h>

#include "base/buf.h"

/* Appends `text`, with U+FFFD for each byte that is not part of a UTF-8 character. */
void unicode_add_valid(struct buf *out, const char *text);

/* The same, and with no control characters. */
void unicode_add_printable(struct buf *out, const char *text);

/* The valid text, as a new JSON string. */
json_t *unicode_json(const char *text);

/* Appends that string as JSON, in ASCII. */
void unicode_add_json(struct buf *out, const char *text);

/* Appends any value, in ASCII, so that the control characters beyond it are escaped too. */
void unicode_dump_json(struct buf *out, const json_t *value);

/* The same, laid out by jansson's flags, such as JSON_INDENT. */
void unicode_lay_out_json(struct buf *out, const json_t *value, size_t layout);

/* The length of the first character, and how many columns of a terminal it fills. */
size_t unicode_next(const char *text, size_t *width);

/* How many columns of a terminal it fills. */
size_t unicode_width(const char *text);

#endif
