#include "convert/syntax.h"

#include <string.h>

#include "base/script.h"
#include "base/text.h"

#define BLANKS " \t\r\f\v"
#define LETTERS G_CSET_a_2_z G_CSET_A_2_Z
#define NO_BREAK_SPACE "\xC2\xA0"

static enum err_code clean(const struct source *source, const char *bytes, size_t length,
                           struct buf *text, struct err *err)
{
    buf_add(text, length ? bytes : "", length);
    if (script_clean(text, err))
        return err_prefix(err, "%s", source->name);
    if (strlen(buf_text(text)) != text->len)
        return err_set(err, ERR_INVALID, "%s: it has a NUL byte, so it is not text", source->name);
    size_t kept = 0;
    for (size_t i = 0; i < text->len; i++) {
        if (text_starts_with(text->data + i, NO_BREAK_SPACE))
            text->data[++i] = ' ';
        text->data[kept++] = text->data[i];
    }
    buf_truncate(text, kept);
    return ERR_NONE;
}

static char *skip_blanks(char *text)
{
    return text + strspn(text, BLANKS);
}

/* What follows "Key=", or NULL if the text does not start so. */
static char *after_key(char *text, size_t *key_length)
{
    *key_length = strspn(text, LETTERS G_CSET_DIGITS "_.");
    char *sign = skip_blanks(text + *key_length);
    return *key_length && *sign == '=' ? sign + 1 : NULL;
}

static char *cut_value(char **rest)
{
    char *value = *rest;
    char *end = *value == '"' || *value == '\'' ? strchr(value + 1, *value) : NULL;
    if (end) {
        value++;
    } else {
        /* A list goes on after ", ", which Slurm refuses but which can mean nothing else. */
        size_t unused = 0;
        end = value + strcspn(value, BLANKS);
        while (*end && end > value && end[-1] == ',' && !after_key(skip_blanks(end), &unused))
            end = skip_blanks(end) + strcspn(skip_blanks(end), BLANKS);
    }
    *rest = *end ? end + 1 : end;
    *end = '\0';
    return value;
}

static enum err_code parse_pairs(struct conf *conf, struct conf_line *line, char *text,
                                 struct err *err)
{
    while (*(text = skip_blanks(text))) {
        size_t length = 0;
        char *key = text;
        char *after = after_key(key, &length);
        if (!after) {
            conf_note(conf, line, "left out, as it is not Key=value: %.60s", text);
            break;
        }
        text = skip_blanks(after);
        size_t unused = 0;
        bool is_empty = text > after && key[length] == '=' && after_key(text, &unused);
        key[length] = '\0';
        TRY(conf_add_pair(conf, line, key, is_empty ? "" : cut_value(&text), err));
    }
    return ERR_NONE;
}

static enum err_code parse_statement(const struct source *source, size_t number, char *text,
                                     const char *remark, struct err *err)
{
    text = skip_blanks(text);
    if (!*text && !remark)
        return ERR_NONE;
    struct conf_line *line = conf_add_line(source->conf, source->lines, source->name, number);
    line->remark = remark;
    size_t word = strcspn(text, BLANKS);
    if (word != strlen("Include") || strncasecmp(text, "Include", word) != 0)
        return parse_pairs(source->conf, line, text, err);
    text = skip_blanks(text + word);
    return source->include(source->context, line, cut_value(&text), err);
}

/* Adds the line without its comment, and gives whether it goes on in the next. */
static bool add_piece(const struct source *source, const struct script_line *line,
                      struct buf *statement, const char **remark)
{
    const char *at = line->start;
    const char *end = at + line->length;
    size_t before = statement->len;
    for (; at < end && *at != '#'; at++) {
        if (*at == '\\' && at + 1 < end && at[1] == '#')
            at++;
        buf_add_char(statement, *at);
    }
    if (at < end && text_starts_with(at, CONF_REMARK)) {
        at += strlen(CONF_REMARK);
        if (*at == '{')
            *remark = arena_strndup(&source->conf->arena, at, (size_t)(end - at));
    }
    size_t length = statement->len;
    while (length > before && strchr(BLANKS, statement->data[length - 1]))
        length--;
    bool goes_on = length > before && statement->data[length - 1] == '\\';
    buf_truncate(statement, length - goes_on);
    return goes_on;
}

enum err_code syntax_parse_conf(const struct source *source, const char *bytes, size_t length,
                                struct err *err)
{
    AUTO_BUF struct buf text = {0};
    TRY(clean(source, bytes, length, &text, err));
    struct script_line line = {0};
    while (script_next_line(&text, &line)) {
        AUTO_BUF struct buf statement = {0};
        const char *remark = NULL;
        size_t number = line.number;
        bool more = true;
        while (more && add_piece(source, &line, &statement, &remark))
            more = script_next_line(&text, &line);
        AUTO_FREE char *whole = xstrdup(buf_text(&statement));
        TRY(parse_statement(source, number, whole, remark, err));
        if (!more)
            break;
    }
    return ERR_NONE;
}

/* The colons of "1:00:00" and "gres/gpu:a100=2" part nothing. */
static bool starts_option(const char *text, const char *colon)
{
    const char *word = colon;
    while (word > text && g_ascii_isalnum(word[-1]))
        word--;
    if (word > text && word[-1] == '/')
        return false;
    size_t length = strspn(colon + 1, LETTERS);
    const char *sign = colon + 1 + length;
    return !colon[1] || (length && sign[*sign == '+' || *sign == '-'] == '=');
}

static char *cut_option(char **rest)
{
    char *value = skip_blanks(*rest);
    char *closing = *value == '\'' || *value == '"' ? strchr(value + 1, *value) : NULL;
    while (closing && closing[1] && closing[1] != ':' && strchr(closing + 1, *value))
        closing = strchr(closing + 1, *value);
    char *end = strchrnul(closing ? closing : value, ':');
    while (*end && !starts_option(value, end))
        end = strchrnul(end + 1, ':');
    *rest = *end ? end + 1 : end;
    *end = '\0';
    if (!closing)
        return g_strchomp(value);
    *closing = '\0';
    return value + 1;
}

static enum err_code parse_record(struct conf *conf, struct conf_line *line, char *text,
                                  struct err *err)
{
    size_t length = strspn(text, LETTERS);
    char *rest = skip_blanks(text + length);
    if (!length || *rest++ != '-')
        return conf_fail(line, err, ERR_INVALID,
                         "this is from neither 'sacctmgr dump' nor 'sacctmgr -P show qos'");
    text[length] = '\0';
    TRY(conf_add_pair(conf, line, text, cut_option(&rest), err));
    while (*rest) {
        char *key = strsep(&rest, "=");
        if (!rest)
            break;
        TRY(conf_add_pair(conf, line, key, cut_option(&rest), err));
    }
    return ERR_NONE;
}

static enum err_code parse_row(struct conf *conf, struct conf_line *line, char **header,
                               const char *text, struct err *err)
{
    g_auto(GStrv) cells = g_strsplit(text, "|", 0);
    if (g_strv_length(cells) != g_strv_length(header))
        return conf_fail(line, err, ERR_INVALID, "it has %u columns, and the header has %u",
                         g_strv_length(cells), g_strv_length(header));
    for (size_t i = 0; cells[i]; i++)
        if (*g_strstrip(cells[i]))
            TRY(conf_add_pair(conf, line, i ? header[i] : "QOS", cells[i], err));
    return ERR_NONE;
}

enum err_code syntax_parse_accounts(const struct source *source, const char *bytes, size_t length,
                                    struct err *err)
{
    AUTO_BUF struct buf text = {0};
    TRY(clean(source, bytes, length, &text, err));
    if (!buf_text(&text)[strspn(buf_text(&text), BLANKS "\n")])
        return err_set(err, ERR_INVALID, "%s is empty", source->name);
    g_auto(GStrv) header = NULL;
    for (struct script_line piece = {0}; script_next_line(&text, &piece);) {
        AUTO_FREE char *copy = xstrndup(piece.start, piece.length);
        char *words = g_strstrip(copy);
        if (!*words || *words == '#')
            continue;
        if (!header && strncasecmp(words, "Name|", strlen("Name|")) == 0) {
            header = g_strsplit(words, "|", 0);
            continue;
        }
        /* sacctmgr echoes the dump on standard error, with its name first. */
        if (text_starts_with(words, "sacctmgr: "))
            words += strlen("sacctmgr: ");
        struct conf_line *line =
            conf_add_line(source->conf, source->lines, source->name, piece.number);
        TRY(header ? parse_row(source->conf, line, header, words, err)
                   : parse_record(source->conf, line, words, err));
    }
    return ERR_NONE;
}
