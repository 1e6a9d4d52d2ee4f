#include "dialect/slurm/crontab.h"

#include <ctype.h>
#include <string.h>

#include "base/script.h"
#include "base/text.h"
#include "model/limits.h"
#include "model/wire.h"

#define OPTIONS_PREFIX "#SCRON"
#define DISABLED_PREFIX "#DISABLED: "

struct variable {
    const char *name;
    const char *value;
};

struct reading {
    struct arena *arena;
    struct slurm_cron_jobs *jobs;
    struct words options; /* for the next entry */
    struct variable *variables;
    size_t variable_count;
};

static size_t name_length(const char *text)
{
    size_t length = 0;
    while (text[length] == '_' || (length ? isalnum : isalpha)((unsigned char)text[length]))
        length++;
    return length;
}

/* Of the "$NAME" or "${NAME}" at *at, which it then moves past; NULL if the table sets none. */
static const char *take_value(const struct reading *reading, const char **at)
{
    bool braced = (*at)[1] == '{';
    const char *name = *at + 1 + braced;
    size_t length = name_length(name);
    for (size_t i = reading->variable_count; i-- > 0 && (!braced || name[length] == '}');) {
        const struct variable *variable = &reading->variables[i];
        if (strlen(variable->name) == length && strncmp(variable->name, name, length) == 0) {
            *at = name + length + braced;
            return variable->value;
        }
    }
    return NULL;
}

static enum err_code expand(const struct reading *reading, char **text, struct err *err)
{
    AUTO_BUF struct buf out = {0};
    for (const char *at = *text; *at;) {
        const char *value = *at == '$' ? take_value(reading, &at) : NULL;
        if (value)
            buf_add_text(&out, value);
        else
            buf_add_char(&out, *at++);
        if (reading->arena->used + out.len > (size_t)LIMIT_SCRIPT_BYTES)
            return err_set(err, ERR_TOO_BIG, "its variables expand to more than %d bytes",
                           LIMIT_SCRIPT_BYTES);
    }
    *text = arena_strdup(reading->arena, buf_text(&out));
    return ERR_NONE;
}

static enum err_code read_variable(struct reading *reading, const char *name, char *value,
                                   struct err *err)
{
    value += words_blank_length(value);
    size_t length = strlen(value);
    if (length >= 2 && strchr("\"'", *value) && value[length - 1] == *value)
        value = arena_strndup(reading->arena, value + 1, length - 2);
    TRY(expand(reading, &value, err));
    struct variable variable = {arena_strndup(reading->arena, name, name_length(name)), value};
    ARENA_PUSH(reading->arena, reading->variables, reading->variable_count, variable);
    return ERR_NONE;
}

/* Between double quotes, so that the job's own variables, such as $HOME, are expanded too. */
static const char *make_script(const struct reading *reading, const char *command)
{
    AUTO_BUF struct buf script = {0};
    buf_add_text(&script, "#!/bin/sh\n");
    for (size_t i = 0; i < reading->variable_count; i++) {
        buf_printf(&script, "export %s=\"", reading->variables[i].name);
        for (const char *at = reading->variables[i].value; *at; at++)
            buf_printf(&script, "%s%c", strchr("\"\\`", *at) ? "\\" : "", *at);
        buf_add_text(&script, "\"\n");
    }
    return arena_printf(reading->arena, "%s%s\n", script.data, command);
}

static enum err_code read_entry(struct reading *reading, const char *line, size_t number,
                                struct err *err)
{
    if (reading->jobs->count == LIMIT_CRONTAB_ENTRIES)
        return err_set(err, ERR_TOO_BIG, "a table may have at most %d entries",
                       LIMIT_CRONTAB_ENTRIES);
    struct slurm_cron_job job = {wire_new(reading->arena, &cron_entry__descriptor),
                                 reading->options};
    reading->options = (struct words){0};
    job.entry->line = (uint32_t)number;
    job.entry->times = wire_new(reading->arena, &cron_times__descriptor);
    TRY(slurm_read_cron_times(&line, job.entry->times, err));
    job.command = line + words_blank_length(line);
    if (!*job.command)
        return err_set(err, ERR_INVALID, "there is no command after the time");
    for (size_t i = 0; i < job.options.count; i++)
        TRY(expand(reading, &job.options.items[i], err));
    job.script = make_script(reading, job.command);
    ARENA_PUSH(reading->arena, reading->jobs->items, reading->jobs->count, job);
    return ERR_NONE;
}

static enum err_code read_line(struct reading *reading, char *line, size_t number, struct err *err)
{
    for (size_t length = strlen(line); length > 0 && strchr(" \t", line[length - 1]); length--)
        line[length - 1] = '\0';
    line += words_blank_length(line);
    if (text_starts_with(line, OPTIONS_PREFIX)) {
        return words_split(line + strlen(OPTIONS_PREFIX), reading->arena, &reading->options, err);
    }
    if (text_starts_with(line, "#SBATCH"))
        return err_set(err, ERR_INVALID, "write " OPTIONS_PREFIX " here, not #SBATCH");
    if (!*line || *line == '#')
        return ERR_NONE;
    char *after_name = line + name_length(line);
    after_name += words_blank_length(after_name);
    if (name_length(line) > 0 && *after_name == '=')
        return read_variable(reading, line, after_name + 1, err);
    return read_entry(reading, line, number, err);
}

enum err_code slurm_read_crontab(const struct buf *text, struct arena *arena,
                                 struct slurm_cron_jobs *jobs, struct err *err)
{
    if (strlen(buf_text(text)) != text->len)
        return err_set(err, ERR_INVALID, "the table is not text");
    struct reading reading = {arena, jobs};
    for (struct script_line line = {0}; script_next_line(text, &line);)
        if (read_line(&reading, arena_strndup(arena, line.start, line.length), line.number, err))
            return err_prefix(err, "line %zu", line.number);
    return ERR_NONE;
}

void slurm_format_crontab(struct buf *out, const Crontab *table)
{
    AUTO_BUF struct buf text = {0};
    buf_add(&text, table->text.data, table->text.len);
    size_t next = 0;
    for (struct script_line line = {0}; script_next_line(&text, &line);) {
        const CronEntry *entry = next < table->n_entries ? table->entries[next] : NULL;
        bool is_entry = entry && entry->line == line.number;
        bool is_options = text_starts_with(line.start + line.indent, OPTIONS_PREFIX);
        if (entry && entry->stopped && (is_entry || is_options))
            buf_add_text(out, DISABLED_PREFIX);
        buf_add(out, line.start, line.length);
        buf_add_char(out, '\n');
        next += is_entry;
    }
}
