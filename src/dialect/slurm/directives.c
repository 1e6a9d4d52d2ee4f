#include "dialect/slurm/directives.h"

#include <errno.h>
#include <string.h>

#include "base/script.h"
#include "base/text.h"
#include "base/words.h"

#define PREFIX "#SBATCH"
#define OLD_PREFIX "#SLURM"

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

static const char *const remark_texts[REMARK_COUNT] = {
    [REMARK_LATE] = "this " PREFIX " line is ignored, since it comes after the first command",
    [REMARK_INDENTED] = "this " PREFIX " line is ignored, since it is indented",
    [REMARK_CASE] = "this line is ignored, since " PREFIX " must be in upper case",
    [REMARK_FOREIGN] = "#PBS, #BSUB and #$ lines are ignored; only " PREFIX " lines are read",
    [REMARK_OLD_PREFIX] = OLD_PREFIX " is read as " PREFIX,
    [REMARK_TYPOGRAPHIC] = "typographic dashes or curly quotes are read as plain ones",
};

struct reader {
    const char *name;
    const struct option_table *table;
    struct slurm_job_options *options;
    bool in_body;
    size_t word_count;
    struct {
        size_t first_line;
        size_t count;
    } remarks[REMARK_COUNT];
};

enum err_code slurm_check_script(const struct buf *script, const char *name, size_t *start,
                                 struct err *err)
{
    if (script->len == 0)
        return err_set(err, ERR_INVALID, "Batch script is empty! Nothing was read from %s", name);
    *start = strspn(script->data, " \t\r\n");
    if (*start == script->len)
        return err_set(err, ERR_INVALID, "Batch script contains only whitespace! It came from %s",
                       name);
    if (!text_starts_with(script->data + *start, "#!"))
        return err_set(err, ERR_INVALID,
                       "This does not look like a batch script. Line 1 of %s must be #! and the "
                       "path of an interpreter, as in #!/bin/bash",
                       name);
    return ERR_NONE;
}

static void remark(struct reader *reader, enum remark kind, const struct script_line *line)
{
    if (reader->remarks[kind].count++ == 0)
        reader->remarks[kind].first_line = line->number;
}

static void give_notices(const struct reader *reader)
{
    struct slurm_job_options *options = reader->options;
    for (size_t kind = 0; kind < REMARK_COUNT; kind++) {
        size_t count = reader->remarks[kind].count;
        if (!count || (kind == REMARK_FOREIGN && slurm_option_given(options, SLURM_OPT_IGNORE_PBS)))
            continue;
        slurm_add_notice(options, "%s:%zu: %s%s", reader->name, reader->remarks[kind].first_line,
                         remark_texts[kind],
                         count > 1 ? arena_printf(options->arena, " (%zu lines)", count) : "");
    }
}

static enum err_code refuse_operand(const char *word, struct err *err)
{
    if (strcasecmp(word, "hetjob") == 0 || strcasecmp(word, "packjob") == 0)
        return err_set(err, ERR_UNSUPPORTED, "heterogeneous jobs are not supported");
    return err_set(err, ERR_INVALID,
                   "Invalid directive found in batch script: %.80s (a value with blanks needs "
                   "quotes, '=' takes no blanks, and a comment starts with #)",
                   word);
}

static enum err_code apply_line(struct reader *reader, const struct script_line *line,
                                size_t prefix_length, struct err *err)
{
    struct slurm_job_options *options = reader->options;
    AUTO_FREE char *text = xstrndup(line->start, line->length);
    if (strlen(text) < line->length)
        return err_set(err, ERR_INVALID, "the line has a NUL character");

    /* Notices about ignored options start with the first word. */
    AUTO_BUF struct buf label = {0};
    buf_printf(&label, "%s: ", program_invocation_short_name);
    text_add_printable(&label, options->line);
    struct words words = {0};
    ARENA_PUSH(options->arena, words.items, words.count, label.data);
    TRY(words_split(text + prefix_length, options->arena, &words, err));
    reader->word_count += words.count;
    if (reader->word_count > MOST_DIRECTIVE_WORDS)
        return err_set(err, ERR_TOO_BIG, "the directives pass the limit of %d words",
                       MOST_DIRECTIVE_WORDS);
    if (words.typographic)
        remark(reader, REMARK_TYPOGRAPHIC, line);
    slurm_notice_single_dashes(options, reader->table, words.items, words.count);

    int operand = 0;
    TRY(options_parse(reader->table, (int)words.count, words.items, options, &operand, err));
    return (size_t)operand < words.count ? refuse_operand(words.items[operand], err) : ERR_NONE;
}

static enum err_code obey(struct reader *reader, const struct script_line *line, const char *prefix,
                          struct err *err)
{
    struct slurm_job_options *options = reader->options;
    options->line = arena_printf(options->arena, "%s:%zu", reader->name, line->number);
    if (apply_line(reader, line, strlen(prefix), err))
        return err_prefix(err, "%s", options->line);
    return ERR_NONE;
}

/* Whether `prefix`, in any case, is followed by an option rather than by prose. */
static bool introduces_option(const char *text, const char *prefix)
{
    size_t length = strlen(prefix);
    return strncasecmp(text, prefix, length) == 0 &&
           text[length + words_blank_length(text + length)] == '-';
}

static enum err_code read_line(struct reader *reader, const struct script_line *line,
                               struct err *err)
{
    const char *text = line->start + line->indent;
    bool counts = !reader->in_body && line->indent == 0;
    if (script_line_is_command(line)) {
        reader->in_body = true;
    } else if (text_starts_with(text, PREFIX)) {
        if (counts)
            return obey(reader, line, PREFIX, err);
        remark(reader, reader->in_body ? REMARK_LATE : REMARK_INDENTED, line);
    } else if (introduces_option(text, PREFIX)) {
        remark(reader, REMARK_CASE, line);
    } else if (counts && text_starts_with(text, OLD_PREFIX) &&
               introduces_option(text, OLD_PREFIX)) {
        remark(reader, REMARK_OLD_PREFIX, line);
        return obey(reader, line, OLD_PREFIX, err);
    } else if (introduces_option(text, "#PBS") || introduces_option(text, "#BSUB") ||
               introduces_option(text, "#$")) {
        remark(reader, REMARK_FOREIGN, line);
    }
    return ERR_NONE;
}

enum err_code slurm_read_directives(const struct buf *script, const char *name,
                                    const struct option_table *table,
                                    struct slurm_job_options *options, struct err *err)
{
    struct reader reader = {.name = name, .table = table, .options = options};
    options->layer = SLURM_FROM_SCRIPT;
    for (struct script_line line = {0}; script_next_line(script, &line);)
        TRY(read_line(&reader, &line, err));
    options->line = NULL;
    give_notices(&reader);
    return ERR_NONE;
}
