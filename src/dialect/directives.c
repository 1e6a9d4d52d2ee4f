#include "dialect/directives.h"

#include <errno.h>
#include <string.h>

#include "base/script.h"
#include "base/text.h"

enum {
    MOST_DIRECTIVE_WORDS = 100000
};

/* What can be remarkable about a line. Each gets one notice, however many lines it applies to. */
enum remark {
    REMARK_LATE,
    REMARK_INDENTED,
    REMARK_CASE,
    REMARK_FOREIGN,
    REMARK_OLD_PREFIX,
    REMARK_TYPOGRAPHIC,
    REMARK_COUNT,
};

struct reader {
    const struct buf *script;
    const char *name;
    const struct directive_rules *rules;
    directive_fn *obey;
    void *context;
    struct notices *notices;
    struct script_line line;
    bool in_body;
    size_t word_count;
    const char *foreign_prefix; /* the first that was met */
    struct {
        size_t first_line;
        size_t count;
    } remarks[REMARK_COUNT];
};

void notices_add(struct notices *notices, const char *format, ...)
{
    AUTO_BUF struct buf text = {0};
    va_list values;
    va_start(values, format);
    buf_vprintf(&text, format, values);
    va_end(values);
    ARENA_PUSH(notices->arena, notices->items, notices->count,
               arena_strdup(notices->arena, buf_text(&text)));
}

static void remark(struct reader *reader, enum remark kind)
{
    if (reader->remarks[kind].count++ == 0)
        reader->remarks[kind].first_line = reader->line.number;
}

static const char *remark_text(const struct reader *reader, enum remark kind)
{
    struct arena *arena = reader->notices->arena;
    const char *prefix = reader->rules->prefix;
    switch (kind) {
    case REMARK_LATE:
        return arena_printf(
            arena, "this %s line is ignored, since it comes after the first command", prefix);
    case REMARK_INDENTED:
        return arena_printf(arena, "this %s line is ignored, since it is indented", prefix);
    case REMARK_CASE:
        return arena_printf(arena, "this line is ignored, since %s must be in upper case", prefix);
    case REMARK_FOREIGN:
        return arena_printf(arena, "this %s line is ignored; only %s lines are read",
                            reader->foreign_prefix, prefix);
    case REMARK_OLD_PREFIX:
        return arena_printf(arena, "%s is read as %s", reader->rules->old_prefix, prefix);
    default:
        return "typographic dashes or curly quotes are read as plain ones";
    }
}

static void give_notices(const struct reader *reader)
{
    for (enum remark kind = 0; kind < REMARK_COUNT; kind++) {
        size_t count = reader->remarks[kind].count;
        if (count)
            notices_add(reader->notices, "%s:%zu: %s%s", reader->name,
                        reader->remarks[kind].first_line, remark_text(reader, kind),
                        count > 1 ? arena_printf(reader->notices->arena, " (%zu lines)", count)
                                  : "");
    }
}

/* The rest of the line, and of those that continue it. A repeated prefix is left out. */
static void take_text(struct reader *reader, const char *prefix, struct buf *text)
{
    struct script_line *line = &reader->line;
    for (;;) {
        size_t skipped = text_starts_with(line->start + line->indent, prefix)
                             ? line->indent + strlen(prefix)
                             : 0;
        buf_add(text, line->start + skipped, line->length - skipped);
        if (!reader->rules->continues || text->len == 0 || text->data[text->len - 1] != '\\')
            return;
        buf_truncate(text, text->len - 1);
        if (!script_next_line(reader->script, line))
            return;
    }
}

static enum err_code apply_line(struct reader *reader, const char *prefix, const char *where,
                                struct err *err)
{
    struct arena *arena = reader->notices->arena;
    AUTO_BUF struct buf text = {0};
    take_text(reader, prefix, &text);
    if (strlen(buf_text(&text)) < text.len)
        return err_set(err, ERR_INVALID, "the line has a NUL character");

    AUTO_BUF struct buf label = {0};
    buf_printf(&label, "%s: ", program_invocation_short_name);
    text_add_printable(&label, where);
    struct words words = {.rules = reader->rules->words};
    ARENA_PUSH(arena, words.items, words.count, arena_strdup(arena, label.data));
    TRY(words_split(buf_text(&text), arena, &words, err));
    reader->word_count += words.count;
    if (reader->word_count > MOST_DIRECTIVE_WORDS)
        return err_set(err, ERR_TOO_BIG, "the directives pass the limit of %d words",
                       MOST_DIRECTIVE_WORDS);
    if (words.typographic)
        remark(reader, REMARK_TYPOGRAPHIC);
    return reader->obey(reader->context, where, words.items, words.count, err);
}

static enum err_code obey_line(struct reader *reader, const char *prefix, struct err *err)
{
    const char *where =
        arena_printf(reader->notices->arena, "%s:%zu", reader->name, reader->line.number);
    if (apply_line(reader, prefix, where, err))
        return err_prefix(err, "%s", where);
    return ERR_NONE;
}

/* Whether `prefix`, in any case, is followed by an option rather than by prose. */
static bool introduces_option(const char *text, const char *prefix)
{
    size_t length = strlen(prefix);
    return strncasecmp(text, prefix, length) == 0 &&
           words_starts_with_dash(text + length + words_blank_length(text + length));
}

static void mind_others(struct reader *reader, const char *text)
{
    static const char *const prefixes[] = {"#SBATCH", "#PBS", "#BSUB", "#$"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        if (!introduces_option(text, prefixes[i]))
            continue;
        if (!reader->foreign_prefix)
            reader->foreign_prefix = prefixes[i];
        remark(reader, REMARK_FOREIGN);
    }
}

static enum err_code read_line(struct reader *reader, struct err *err)
{
    const struct directive_rules *rules = reader->rules;
    const struct script_line *line = &reader->line;
    const char *text = line->start + line->indent;
    bool is_late = reader->in_body && !rules->after_commands;
    bool counts = !is_late && (line->indent == 0 || rules->indented);
    if (text_starts_with(text, rules->prefix)) {
        if (counts)
            return obey_line(reader, rules->prefix, err);
        remark(reader, is_late ? REMARK_LATE : REMARK_INDENTED);
    } else if (script_line_is_command(line)) {
        reader->in_body = true;
    } else if (introduces_option(text, rules->prefix)) {
        remark(reader, REMARK_CASE);
    } else if (counts && rules->old_prefix && text_starts_with(text, rules->old_prefix) &&
               introduces_option(text, rules->old_prefix)) {
        remark(reader, REMARK_OLD_PREFIX);
        return obey_line(reader, rules->old_prefix, err);
    } else if (rules->minds_others) {
        mind_others(reader, text);
    }
    return ERR_NONE;
}

enum err_code directives_read(const struct buf *script, const char *name,
                              const struct directive_rules *rules, directive_fn *obey,
                              void *context, struct notices *notices, struct err *err)
{
    struct reader reader = {script, name, rules, obey, context, notices};
    while (*rules->prefix && script_next_line(script, &reader.line))
        TRY(read_line(&reader, err));
    give_notices(&reader);
    return ERR_NONE;
}

size_t directives_find(const struct buf *script, const char *prefix, bool anywhere)
{
    for (struct script_line line = {0}; script_next_line(script, &line);) {
        const char *text = line.start + line.indent;
        if (text_starts_with(text, prefix) && introduces_option(text, prefix))
            return line.number;
        if (!anywhere && script_line_is_command(&line))
            break;
    }
    return 0;
}
