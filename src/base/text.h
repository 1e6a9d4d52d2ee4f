/* text.h - showing users' text safely, and guessing what a misspelt word meant. */
#ifndef BASE_TEXT_H
#define BASE_TEXT_H

#include <stdbool.h>
#include <stddef.h>

#include "base/buf.h"

#define TEXT_BYTE_ORDER_MARK "\xEF\xBB\xBF" /* in UTF-8 */

bool text_starts_with(const char *text, const char *prefix);

/* Whether this is a later byte of a UTF-8 character. */
static inline bool text_continues_character(char byte)
{
    return ((unsigned char)byte & 0xc0) == 0x80;
}

/* Appends `text` with each control character, ASCII or UTF-8, replaced by '?', so that it can
 * neither steer a terminal nor forge a line. */
void text_add_printable(struct buf *out, const char *text);

/* The same for what a format gives. */
void text_vprintf_printable(struct buf *out, const char *format, va_list values) PRINTF_LIKE(2, 0);

/* Finds the nearest of some known words: set `typed`, then offer each. */
struct spelling {
    const char *typed;
    const char *nearest; /* NULL while none has been offered */
    size_t distance;     /* in edits, ignoring case */
};

void spelling_offer(struct spelling *spelling, const char *word);

/* Whether the nearest word is near enough to be what was meant. */
bool spelling_is_close(const struct spelling *spelling);

#endif
