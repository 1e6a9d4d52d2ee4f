#include "dialect/slurm/multi_prog.h"

#include <string.h>

#include "base/bitmap.h"
#include "base/number.h"
#include "base/script.h"
#include "base/text.h"
#include "base/words.h"
#include "model/limits.h"
#include "model/wire.h"

#define EN_DASH "\xe2\x80\x93"

enum {
    MOST_EXPANDED_BYTES = 8 << 20
};

struct rank_range {
    uint32_t first;
    uint32_t last;
};

struct entry {
    size_t line;
    struct rank_range *ranges; /* none for '*' */
    size_t range_count;
    const char *command;
};

struct multi_prog {
    const char *name;
    struct entry *entries;
    size_t count;
};

static bool scan_rank(const char **cursor, uint32_t *rank)
{
    uint64_t number = 0;
    *cursor += words_blank_length(*cursor);
    if (!number_scan(cursor, &number) || number >= LIMIT_STEP_TASKS)
        return false;
    *rank = (uint32_t)number;
    return true;
}

/* Moves past `mark`, and the blanks before it, if it comes next. */
static bool skip_mark(const char **cursor, const char *mark)
{
    const char *next = *cursor + words_blank_length(*cursor);
    if (!text_starts_with(next, mark))
        return false;
    *cursor = next + strlen(mark);
    return true;
}

static bool scan_ranges(const char **cursor, struct arena *arena, struct entry *entry)
{
    if (skip_mark(cursor, "*"))
        return true;
    do {
        struct rank_range range = {0};
        if (!scan_rank(cursor, &range.first))
            return false;
        range.last = range.first;
        if ((skip_mark(cursor, "-") || skip_mark(cursor, EN_DASH)) &&
            (!scan_rank(cursor, &range.last) || range.last < range.first))
            return false;
        ARENA_PUSH(arena, entry->ranges, entry->range_count, range);
    } while (skip_mark(cursor, ","));
    return true;
}

static enum err_code parse_entry(const char *line, struct arena *arena, struct entry *entry,
                                 struct err *err)
{
    const char *rest = line;
    if (!scan_ranges(&rest, arena, entry) || (*rest && !words_blank_length(rest)))
        return err_set(err, ERR_INVALID,
                       "'%.60s' does not start with tasks, such as 0, 2-5, 1,3 or *, and a blank",
                       line);
    entry->command = arena_strdup(arena, rest);
    AUTO_ARENA struct arena scratch = {0};
    struct words words = {0};
    TRY(words_split(rest, &scratch, &words, err));
    return words.count ? ERR_NONE : err_set(err, ERR_INVALID, "no program follows the tasks");
}

/* A backslash at the end of a line joins the next to it. */
static void read_joined(const struct buf *text, struct script_line *line, struct buf *joined)
{
    for (;;) {
        size_t length = line->length;
        while (length > 0 && strchr(" \t\r", line->start[length - 1]))
            length--;
        size_t backslashes = 0;
        while (backslashes < length && line->start[length - 1 - backslashes] == '\\')
            backslashes++;
        buf_add(joined, line->start, length - backslashes % 2);
        if (backslashes % 2 == 0 || !script_next_line(text, line))
            return;
    }
}

enum err_code multi_prog_parse(struct buf *text, const char *name, struct arena *arena,
                               struct multi_prog **file, struct err *err)
{
    if (script_clean(text, err))
        return err_prefix(err, "%s", name);
    if (strlen(buf_text(text)) < text->len)
        return err_set(err, ERR_INVALID, "%s is not text: --multi-prog takes a list of programs",
                       name);
    struct multi_prog *made = arena_alloc(arena, sizeof *made);
    made->name = name;
    for (struct script_line line = {0}; script_next_line(text, &line);) {
        if (!script_line_is_command(&line))
            continue;
        struct entry entry = {line.number};
        AUTO_BUF struct buf joined = {0};
        read_joined(text, &line, &joined);
        if (made->count && !made->entries[made->count - 1].range_count)
            return err_set(err, ERR_INVALID, "%s:%zu: nothing may follow the '*' of line %zu", name,
                           entry.line, made->entries[made->count - 1].line);
        if (parse_entry(buf_text(&joined), arena, &entry, err))
            return err_prefix(err, "%s:%zu", name, entry.line);
        ARENA_PUSH(arena, made->entries, made->count, entry);
    }
    *file = made;
    return made->count ? ERR_NONE : err_set(err, ERR_INVALID, "%s names no program", name);
}

static bool has_star(const struct multi_prog *file)
{
    return file->entries[file->count - 1].range_count == 0;
}

uint32_t multi_prog_task_count(const struct multi_prog *file)
{
    uint32_t tasks = 0;
    for (size_t i = 0; !has_star(file) && i < file->count; i++)
        for (size_t n = 0; n < file->entries[i].range_count; n++)
            tasks = GREATER(tasks, file->entries[i].ranges[n].last + 1);
    return tasks;
}

static enum err_code claim(struct rank_range range, uint32_t tasks, struct bitmap *claimed,
                           struct err *err)
{
    if (range.last >= tasks)
        return err_set(err, ERR_INVALID, "there is no task %u: the step has tasks 0 to %u",
                       range.last, tasks - 1);
    for (uint32_t rank = range.first; rank <= range.last; rank++) {
        if (bitmap_has(claimed, rank))
            return err_set(err, ERR_INVALID, "task %u has a program already", rank);
        bitmap_set(claimed, rank, true);
    }
    return ERR_NONE;
}

enum err_code multi_prog_check(const struct multi_prog *file, uint32_t tasks, struct err *err)
{
    AUTO_FREE struct bitmap *claimed = bitmap_new(tasks);
    for (size_t i = 0; i < file->count; i++)
        for (size_t n = 0; n < file->entries[i].range_count; n++)
            if (claim(file->entries[i].ranges[n], tasks, claimed, err))
                return err_prefix(err, "%s:%zu", file->name, file->entries[i].line);
    for (uint32_t rank = 0; !has_star(file) && rank < tasks; rank++)
        if (!bitmap_has(claimed, rank))
            return err_set(err, ERR_INVALID,
                           "%s: No executable program specified for task %u, of %u", file->name,
                           rank, tasks);
    return ERR_NONE;
}

/* Fills in %t and %o, but not within single quotes. False if there was neither. */
static bool substitute(struct buf *out, const char *command, uint32_t rank, uint32_t offset)
{
    bool varies = false;
    char quote = '\0';
    for (const char *c = command; *c; c++) {
        if (quote != '\'' && *c == '%' && (c[1] == 't' || c[1] == 'o')) {
            number_format(out, *++c == 't' ? rank : offset, 0);
            varies = true;
            continue;
        }
        if (*c == quote)
            quote = '\0';
        else if (!quote && (*c == '\'' || *c == '"'))
            quote = *c;
        else if (quote != '\'' && *c == '\\' && c[1])
            buf_add_char(out, *c++);
        buf_add_char(out, *c);
    }
    return varies;
}

void multi_prog_add_words(Program *program, char *const *words, struct arena *arena)
{
    for (; *words; words++)
        ARENA_PUSH(arena, program->arguments, program->n_arguments,
                   ((ProtobufCBinaryData){strlen(*words), (uint8_t *)*words}));
}

struct expansion {
    char *const *more;
    struct arena *arena;
    Plan *plan;
    size_t bytes;
};

static enum err_code add_range(struct expansion *expansion, const char *command,
                               struct rank_range range, uint32_t offset, struct err *err)
{
    struct arena *arena = expansion->arena;
    for (uint32_t rank = range.first; rank <= range.last;) {
        AUTO_BUF struct buf line = {0};
        bool varies = substitute(&line, command, rank, offset++);
        struct words words = {0};
        TRY(words_split(buf_text(&line), arena, &words, err));
        ARENA_PUSH(arena, words.items, words.count, NULL);
        Program *program = wire_new(arena, &program__descriptor);
        program->first_rank = rank;
        program->last_rank = varies ? rank : range.last;
        multi_prog_add_words(program, words.items, arena);
        multi_prog_add_words(program, expansion->more, arena);
        ARENA_PUSH(arena, expansion->plan->programs, expansion->plan->n_programs, program);
        expansion->bytes += program__get_packed_size(program);
        if (expansion->bytes > MOST_EXPANDED_BYTES)
            return err_set(err, ERR_TOO_BIG, "the tasks' commands come to more than %d bytes",
                           MOST_EXPANDED_BYTES);
        rank = program->last_rank + 1;
    }
    return ERR_NONE;
}

enum err_code multi_prog_expand(const struct multi_prog *file, uint32_t tasks, char *const *more,
                                struct arena *arena, Plan *plan, struct err *err)
{
    TRY(multi_prog_check(file, tasks, err));
    struct expansion expansion = {more, arena, plan};
    const struct rank_range all = {0, tasks - 1};
    for (size_t i = 0; i < file->count; i++) {
        const struct entry *entry = &file->entries[i];
        uint32_t offset = 0;
        for (size_t n = 0; n < GREATER(entry->range_count, 1); n++) {
            struct rank_range range = entry->range_count ? entry->ranges[n] : all;
            if (add_range(&expansion, entry->command, range, offset, err))
                return err_prefix(err, "%s:%zu", file->name, entry->line);
            offset += range.last - range.first + 1;
        }
    }
    return ERR_NONE;
}
