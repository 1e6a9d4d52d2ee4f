#include "base/script.h"

#include <iconv.h>
#include <string.h>

#include "base/text.h"
#include "base/words.h"

static const char *wide_encoding(const struct buf *text)
{
    static const struct {
        const char *start;
        size_t length;
        const char *name;
    } signs[] = {
        {"\xff\xfe\0\0", 4, "UTF-32LE"}, {"\0\0\xfe\xff", 4, "UTF-32BE"},
        {"\xff\xfe", 2, "UTF-16LE"},     {"\xfe\xff", 2, "UTF-16BE"},
        {"#\0!\0", 4, "UTF-16LE"},       {"\0#\0!", 4, "UTF-16BE"},
    };
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        if (text->len >= signs[i].length &&
            memcmp(text->data, signs[i].start, signs[i].length) == 0)
            return signs[i].name;
    return NULL;
}

static enum err_code convert_to_utf8(struct buf *text, const char *encoding, struct err *err)
{
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((ptrdiff_t)converter == -1)
        return err_sys(err, "it is saved as %s; save it as UTF-8", encoding);
    AUTO_BUF struct buf wide = *text;
    *text = (struct buf){0};
    char *in = wide.data;
    size_t in_left = wide.len;
    size_t room = wide.len * 2;
    char *out = buf_extend(text, room);
    iconv(converter, &in, &in_left, &out, &room);
    iconv_close(converter);
    buf_truncate(text, text->len - room);
    if (in_left > 0)
        return err_set(err, ERR_INVALID, "it is saved as %s, but is damaged at byte %zu", encoding,
                       wide.len - in_left);
    return ERR_NONE;
}

static bool ends_in_cr(const struct script_line *line)
{
    return line->length > 0 && line->start[line->length - 1] == '\r';
}

static bool holds_binary(const struct buf *text)
{
    return strlen(buf_text(text)) < text->len;
}

static bool uses_bare_cr(const struct buf *text)
{
    const char *end = buf_text(text) + strcspn(buf_text(text), "\r\n");
    return *end == '\r' && end[strspn(end, "\r")] != '\n';
}

static bool uses_crlf(const struct buf *text)
{
    struct script_line line = {0};
    while (script_next_line(text, &line)) {
        if (ends_in_cr(&line))
            return line.number == 1 || !holds_binary(text);
        if (script_line_is_command(&line))
            break;
    }
    return false;
}

/* Drops the CRs before an LF or the end. Any other becomes `bare`. */
static void rewrite_crs(struct buf *text, char bare)
{
    size_t kept = 0;
    for (size_t at = 0; at < text->len;) {
        size_t run = strspn(text->data + at, "\r");
        if (run == 0) {
            text->data[kept++] = text->data[at++];
            continue;
        }
        at += run;
        if (text->data[at] != '\n' && (at < text->len || bare == '\n')) {
            memset(text->data + kept, bare, run);
            kept += run;
        }
    }
    buf_truncate(text, kept);
}

enum err_code script_clean(struct buf *text, struct err *err)
{
    const char *encoding = wide_encoding(text);
    if (encoding)
        TRY(convert_to_utf8(text, encoding, err));
    size_t marks = 0;
    while (text_starts_with(buf_text(text) + marks, TEXT_BYTE_ORDER_MARK))
        marks += strlen(TEXT_BYTE_ORDER_MARK);
    if (marks)
        buf_drop_front(text, marks);
    if (uses_bare_cr(text))
        rewrite_crs(text, '\n');
    else if (uses_crlf(text))
        rewrite_crs(text, '\r');
    return ERR_NONE;
}

size_t script_find_crlf(const struct buf *text)
{
    if (!strstr(buf_text(text), "\r\n") || holds_binary(text))
        return 0;
    struct script_line line = {0};
    while (script_next_line(text, &line) && !ends_in_cr(&line))
        continue;
    return line.number;
}

bool script_next_line(const struct buf *text, struct script_line *line)
{
    size_t offset = line->start ? (size_t)(line->start - text->data) + line->length + 1 : 0;
    if (offset >= text->len)
        return false;
    line->start = text->data + offset;
    const char *end = memchr(line->start, '\n', text->len - offset);
    line->length = end ? (size_t)(end - line->start) : text->len - offset;
    line->indent = words_blank_length(line->start);
    line->number++;
    return true;
}

bool script_line_is_command(const struct script_line *line)
{
    return line->indent < line->length && line->start[line->indent] != '#';
}
