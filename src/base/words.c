#include "base/words.h"

#include <ctype.h>
#include <string.h>

#include "base/buf.h"
#include "base/text.h"

static const struct {
    const char *bytes;
    char plain;
} look_alikes[] = {
    {"\u00a0", ' '}, {"\u2002", ' '}, {"\u2003", ' '}, {"\u2007", ' '},  {"\u2009", ' '},
    {"\u200b", ' '}, {"\u202f", ' '}, {"\u3000", ' '}, {"\ufeff", ' '},  {"\u2010", '-'},
    {"\u2011", '-'}, {"\u2012", '-'}, {"\u2013", '-'}, {"\u2014", '-'},  {"\u2212", '-'},
    {"\u201c", '"'}, {"\u201d", '"'}, {"\u201e", '"'}, {"\u2018", '\''}, {"\u2019", '\''},
};

/* A character as it looks, and the bytes that it takes. */
struct glyph {
    char plain;
    size_t length;
};

static struct glyph glyph_at(const char *at)
{
    for (size_t i = 0; !isascii(*at) && i < COUNT_OF(look_alikes); i++)
        if (text_starts_with(at, look_alikes[i].bytes))
            return (struct glyph){look_alikes[i].plain, strlen(look_alikes[i].bytes)};
    return (struct glyph){*at, 1};
}

static bool is_blank(struct glyph glyph)
{
    return glyph.plain && strchr(" \t\r\v\f", glyph.plain);
}

size_t words_blank_length(const char *text)
{
    size_t length = 0;
    while (is_blank(glyph_at(text + length)))
        length += glyph_at(text + length).length;
    return length;
}

bool words_starts_with_dash(const char *text)
{
    return glyph_at(text).plain == '-';
}

const char *words_find_look_alike(const char *text)
{
    for (; *text; text++) {
        struct glyph glyph = glyph_at(text);
        if (glyph.length > 1 && glyph.plain == '-')
            return "a typographic dash, not a hyphen";
        if (glyph.length > 1)
            return glyph.plain == ' ' ? "a no-break or other special space" : "a curly quote";
    }
    return NULL;
}

/* Copies one byte, or the one that a backslash protects. */
static void copy_byte(const char **cursor, struct buf *word)
{
    if (**cursor == '\\')
        ++*cursor;
    if (**cursor)
        buf_add_char(word, *(*cursor)++);
}

/* Within plain quotes, curly ones are text. */
static enum err_code scan_quoted(const char **cursor, struct buf *word, struct err *err)
{
    const char *start = *cursor;
    struct glyph opening = glyph_at(start);
    for (*cursor += opening.length; **cursor; copy_byte(cursor, word)) {
        struct glyph glyph = glyph_at(*cursor);
        if (glyph.plain == opening.plain && (glyph.length == 1 || opening.length > 1)) {
            *cursor += glyph.length;
            return ERR_NONE;
        }
    }
    const char *look_alike = words_find_look_alike(start);
    return err_set(err, ERR_INVALID, "Unmatched `%c` in [%.80s]%s%s", opening.plain, start,
                   look_alike ? ", which has " : "", look_alike ? look_alike : "");
}

/* A word processor makes one dash of "--", and of "-" too. A long name tells them apart. */
static void scan_dash(const char **cursor, struct buf *word, bool single)
{
    *cursor += glyph_at(*cursor).length;
    bool long_name = islower((unsigned char)(*cursor)[0]) && islower((unsigned char)(*cursor)[1]);
    buf_add_text(word, word->len == 0 && long_name && !single ? "--" : "-");
}

static enum err_code scan_word(const char **cursor, struct buf *word, struct words *words,
                               struct err *err)
{
    bool in_name = true; /* nothing so far but what an option's name may hold */
    for (;;) {
        struct glyph glyph = glyph_at(*cursor);
        if (!glyph.plain || (glyph.plain == '#' && !words->rules.hash_in_words) || is_blank(glyph))
            return ERR_NONE;
        bool curly = glyph.length > 1;
        bool starts_value = word->len == 0 || word->data[word->len - 1] == '=';
        if ((glyph.plain == '"' || glyph.plain == '\'') && (!curly || starts_value)) {
            words->typographic |= curly;
            TRY(scan_quoted(cursor, word, err));
        } else if (glyph.plain == '-' && curly && in_name) {
            words->typographic = true;
            scan_dash(cursor, word, words->rules.single_dashes);
        } else {
            copy_byte(cursor, word);
        }
        in_name = in_name && (glyph.plain == '-' || (islower((unsigned char)glyph.plain) &&
                                                     text_starts_with(buf_text(word), "--")));
    }
}

enum err_code words_split(const char *line, struct arena *arena, struct words *words,
                          struct err *err)
{
    AUTO_BUF struct buf word = {0};
    for (;;) {
        line += words_blank_length(line);
        if (!*line || *line == '#' || strcmp(line, "\\") == 0)
            return ERR_NONE;
        buf_truncate(&word, 0);
        TRY(scan_word(&line, &word, words, err));
        ARENA_PUSH(arena, words->items, words->count, arena_strdup(arena, buf_text(&word)));
    }
}
