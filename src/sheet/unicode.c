#include "sheet/unicode.h"

#include <string.h>
#include <utf8proc.h>

#include "base/text.h"

enum {
    DIGITS = 12
};

static const char REPLACEMENT[] = "\xef\xbf\xbd";

/* The length of the character at `at`, which is negative if it is malformed. */
static utf8proc_ssize_t decode(const char *at, utf8proc_int32_t *character)
{
    return utf8proc_iterate((const utf8proc_uint8_t *)at, -1, character);
}

void unicode_add_valid(struct buf *out, const char *text)
{
    const char *run = text;
    while (*text) {
        utf8proc_int32_t character = 0;
        utf8proc_ssize_t length = decode(text, &character);
        if (length > 0) {
            text += length;
            continue;
        }
        buf_add(out, run, (size_t)(text - run));
        buf_add_text(out, REPLACEMENT);
        run = ++text;
    }
    buf_add(out, run, (size_t)(text - run));
}

void unicode_add_printable(struct buf *out, const char *text)
{
    AUTO_BUF struct buf valid = {0};
    unicode_add_valid(&valid, text);
    text_add_printable(out, buf_text(&valid));
}

json_t *unicode_json(const char *text)
{
    AUTO_BUF struct buf valid = {0};
    unicode_add_valid(&valid, text);
    return json_string_nocheck(buf_text(&valid));
}

/* DEL is the one control character that JSON lets through. */
static int add_dumped(const char *bytes, size_t length, void *out)
{
    const char *end = bytes + length;
    for (const char *del = NULL; (del = memchr(bytes, 0x7f, (size_t)(end - bytes)));
         bytes = del + 1) {
        buf_add(out, bytes, (size_t)(del - bytes));
        buf_add_text(out, "\\u007F");
    }
    buf_add(out, bytes, (size_t)(end - bytes));
    return 0;
}

void unicode_lay_out_json(struct buf *out, const json_t *value, size_t layout)
{
    json_dump_callback(value, add_dumped, out, JSON_ENCODE_ANY | JSON_ENSURE_ASCII | layout);
}

void unicode_dump_json(struct buf *out, const json_t *value)
{
    unicode_lay_out_json(out, value, JSON_REAL_PRECISION(DIGITS));
}

void unicode_add_json(struct buf *out, const char *text)
{
    size_t plain = 0;
    while (text[plain] >= ' ' && text[plain] <= '~' && text[plain] != '"' && text[plain] != '\\')
        plain++;
    if (text[plain]) {
        json_auto_t *string = unicode_json(text);
        unicode_dump_json(out, string);
        return;
    }
    buf_add_char(out, '"');
    buf_add(out, text, plain);
    buf_add_char(out, '"');
}

size_t unicode_next(const char *text, size_t *width)
{
    utf8proc_int32_t character = 0;
    utf8proc_ssize_t length = decode(text, &character);
    *width = length > 1 ? (size_t)utf8proc_charwidth(character) : 1;
    return length > 0 ? (size_t)length : 1;
}

size_t unicode_width(const char *text)
{
    size_t total = 0;
    for (size_t width = 0; *text; total += width)
        text += unicode_next(text, &width);
    return total;
}
