#include "cli/mentions.h"

#include <ctype.h>
#include <string.h>

#include "base/buf.h"
#include "base/strlist.h"
#include "base/text.h"

#define QUOTES "\"'"
#define SEPARATORS " \t\r\n=:,;<>|&()`"
#define UNKNOWNS "$*?[{%\\"

struct cursor {
    const char *at;
    const char *end;
};

struct word {
    struct buf variable; /* the one that it starts with */
    struct buf rest;
    bool is_cut; /* more follows, which cannot be known */
};

static bool is_among(char c, const char *set)
{
    return c && strchr(set, c);
}

static char peek(const struct cursor *cursor, size_t ahead)
{
    if (ahead >= (size_t)(cursor->end - cursor->at))
        return '\0';
    return cursor->at[ahead];
}

static const char *value_of(const struct mentions *mentions, const char *name)
{
    static char *const submit_folders[] = {"SLURM_SUBMIT_DIR", "PBS_O_WORKDIR", "SGE_O_WORKDIR"};
    if (strings_contain(submit_folders, COUNT_OF(submit_folders), name))
        return mentions->batch->submit_folder;
    if (strcmp(name, "PWD") == 0)
        return mentions->batch->work_folder;
    size_t length = strlen(name);
    const char *entries = (const char *)mentions->environment.data;
    for (size_t at = 0; at < mentions->environment.len; at += strlen(entries + at) + 1)
        if (strncmp(entries + at, name, length) == 0 && entries[at + length] == '=')
            return entries + at + length + 1;
    const char *value = getenv(name);
    return value ? value : "";
}

/* At a "$". False, with the cursor past that, if no name follows. `is_plain` is false for a form
 * such as ${NAME:-other}. */
static bool read_variable(struct cursor *cursor, struct buf *name, bool *is_plain)
{
    bool braced = peek(cursor, 1) == '{';
    cursor->at += 1 + braced;
    while (isalnum((unsigned char)peek(cursor, 0)) || peek(cursor, 0) == '_')
        buf_add_char(name, *cursor->at++);
    *is_plain = !braced || peek(cursor, 0) == '}';
    while (braced && name->len && peek(cursor, 0) && !is_among(peek(cursor, 0), "}\n"))
        cursor->at++;
    cursor->at += braced && peek(cursor, 0) == '}';
    return name->len > 0 && !isdigit((unsigned char)*name->data);
}

/* Any other variable may be set anew by the script. */
static bool read_user_name(const struct mentions *mentions, struct cursor *cursor, struct buf *out)
{
    struct cursor trial = *cursor;
    AUTO_BUF struct buf name = {0};
    bool is_plain = false;
    if (!read_variable(&trial, &name, &is_plain) || !is_plain ||
        (strcmp(name.data, "USER") != 0 && strcmp(name.data, "LOGNAME") != 0) ||
        !*value_of(mentions, name.data))
        return false;
    buf_add_text(out, value_of(mentions, name.data));
    *cursor = trial;
    return true;
}

static void read_word(const struct mentions *mentions, struct cursor *cursor, bool is_quoted,
                      struct word *word)
{
    bool is_plain = true;
    if (*cursor->at == '~' && (peek(cursor, 1) == '/' || is_among(peek(cursor, 1), SEPARATORS))) {
        buf_add_text(&word->variable, "HOME");
        cursor->at++;
    } else if (*cursor->at == '$' && !read_variable(cursor, &word->variable, &is_plain)) {
        buf_truncate(&word->variable, 0);
        word->is_cut = true;
    }
    while (is_plain && !word->is_cut) {
        char c = peek(cursor, 0);
        if (!c || is_among(c, SEPARATORS "]}")) {
            word->is_cut = is_quoted && c && c != '\n';
            return;
        }
        if (c == '$' && read_user_name(mentions, cursor, &word->rest))
            continue;
        word->is_cut = is_among(c, UNKNOWNS);
        if (is_among(c, QUOTES))
            is_quoted = !is_quoted;
        else if (!word->is_cut)
            buf_add_char(&word->rest, c);
        cursor->at += !word->is_cut;
    }
}

static bool is_of_no_interest(const char *path)
{
    return !path[1] || path[1] == '/' || text_starts_with(path, "/proc/") ||
           (text_starts_with(path, "/dev/") && !text_starts_with(path, "/dev/shm"));
}

static void note_variable(struct mentions *mentions, const struct word *word, bool is_prefix,
                          struct buf *expanded)
{
    const char *rest = buf_text(&word->rest);
    AUTO_FREE char *typed = xasprintf("$%s%s", word->variable.data, *rest == '/' ? rest : "");
    path_set_add(&mentions->variables, typed, is_prefix && *rest == '/', mentions->arena);
    const char *value = value_of(mentions, word->variable.data);
    if (*value == '/' && !strchr(value, ':'))
        buf_printf(expanded, "%s%s", value, rest);
}

static void note_word(struct mentions *mentions, const struct word *word, bool is_entered)
{
    const char *rest = buf_text(&word->rest);
    bool is_prefix = word->is_cut && *rest && rest[word->rest.len - 1] != '/';
    /* As in -I/opt/include. */
    if (rest[0] == '-' && isalpha((unsigned char)rest[1]) && rest[2] == '/')
        rest += 2;
    AUTO_BUF struct buf path = {0};
    if (word->variable.len)
        note_variable(mentions, word, is_prefix, &path);
    else if (*rest == '/')
        buf_add_text(&path, rest);

    if (path.len && !is_of_no_interest(path.data))
        path_set_add(&mentions->full, path.data, is_prefix, mentions->arena);
    if (is_entered && (path.len || word->variable.len || word->is_cut)) {
        struct arena *arena = mentions->arena;
        mentions->changes_folder = true;
        mentions->entered_path = path.len ? arena_strdup(arena, path.data) : NULL;
        mentions->entered_variable =
            word->variable.len ? arena_printf(arena, "$%s", word->variable.data) : NULL;
    }
    if (!word->variable.len && *rest && *rest != '/' && (is_entered || strchr(rest, '/'))) {
        const char *entered = mentions->entered_path;
        buf_printf(&path, "%s/%s", entered ? entered : mentions->batch->work_folder, rest);
        path_set_add(&mentions->relative, path.data, is_prefix, mentions->arena);
    }
}

/* What is left of a word that was cut may hold variables, but starts no path. */
static void skip_unknown(struct cursor *cursor)
{
    while (peek(cursor, 0) && !is_among(*cursor->at, SEPARATORS "$"))
        cursor->at++;
}

void mentions_read_text(struct mentions *mentions, const char *text, size_t length)
{
    struct cursor cursor = {text, text + length};
    struct word word = {0};
    bool follows_cd = false;
    for (char before = '\n'; cursor.at < cursor.end; before = cursor.at[-1]) {
        if (*cursor.at == '#' && is_among(before, " \t\n")) {
            const char *end = memchr(cursor.at, '\n', (size_t)(cursor.end - cursor.at));
            cursor.at = end ? end : cursor.end;
        } else if (!*cursor.at || is_among(*cursor.at, SEPARATORS QUOTES "[{")) {
            follows_cd &= is_among(*cursor.at++, " \t" QUOTES);
        } else {
            buf_truncate(&word.variable, 0);
            buf_truncate(&word.rest, 0);
            word.is_cut = false;
            read_word(mentions, &cursor, is_among(before, QUOTES), &word);
            note_word(mentions, &word, follows_cd);
            follows_cd = !word.variable.len && strcmp(buf_text(&word.rest), "cd") == 0;
            skip_unknown(&cursor);
        }
    }
    buf_free(&word.variable);
    buf_free(&word.rest);
}

void mentions_read_argument(struct mentions *mentions, const char *argument)
{
    mentions_read_text(mentions, argument, strlen(argument));
    if (*argument == '/' && !is_of_no_interest(argument))
        path_set_add(&mentions->full, argument, false, mentions->arena);
}
