#include "dialect/sge/options.h"

#include <signal.h>
#include <string.h>

#include "base/io.h"
#include "base/script.h"
#include "dialect/sge/record.h"
#include "model/limits.h"

enum {
    DEEPEST_FILE = 3
};

static void start_as_new_job(struct sge_options *options, struct sge_reading reading)
{
    *options = (struct sge_options){reading,
                                    .submit = SUBMIT__INIT,
                                    .request = JOB_REQUEST__INIT,
                                    .batch = BATCH__INIT,
                                    .resources = RESOURCES__INIT,
                                    .dependencies = DEPENDENCIES__INIT};
    options->submit.request = &options->request;
    options->submit.dependencies = &options->dependencies;
    options->request.batch = &options->batch;
    options->request.resources = &options->resources;
    options->request.no_requeue = options->request.requeue_if_preempted = true;
    options->request.requeue_status = SGE_STATUS_REQUEUE;
    options->request.error_status = SGE_STATUS_ERROR;
    options->batch.dialect = DIALECT__GRID_ENGINE;
    options->batch.open_mode = OPEN_MODE__APPEND;
    options->batch.fresh_environment = true;
    options->batch.stop_signal = SIGKILL;
}

static enum err_code take_from_job(struct sge_options *options, const JobRequest *job,
                                   struct err *err)
{
    struct arena *arena = options->reading.notices.arena;
    options->batch = *job->batch;
    options->resources = *job->resources;
    options->request.name = job->name;
    options->request.time_limit_s = job->time_limit_s;
    TRY(sge_list_add(&options->hard.resources, sge_attribute(job, SGE_HARD_RESOURCES), ",", arena,
                     err));
    TRY(sge_list_add(&options->soft.resources, sge_attribute(job, SGE_SOFT_RESOURCES), ",", arena,
                     err));
    return sge_list_add(&options->context, sge_attribute(job, SGE_CONTEXT), ",", arena, err);
}

void sge_options_begin(struct sge_options *options, enum sge_command command, int64_t now_ms,
                       struct arena *arena)
{
    start_as_new_job(
        options, (struct sge_reading){command, now_ms, {arena}, sge_option_table(command, arena)});
}

enum err_code sge_options_begin_over(struct sge_options *options, const JobRequest *job,
                                     int64_t now_ms, struct arena *arena, struct err *err)
{
    sge_options_begin(options, SGE_QALTER, now_ms, arena);
    options->reading.altered = job;
    return take_from_job(options, job, err);
}

enum err_code sge_options_clear(struct sge_options *options, struct err *err)
{
    const JobRequest *job = options->reading.altered;
    start_as_new_job(options, options->reading);
    return job ? take_from_job(options, job, err) : ERR_NONE;
}

void sge_notice(struct sge_options *options, const char *format, ...)
{
    AUTO_BUF struct buf text = {0};
    if (options->reading.where)
        buf_printf(&text, "%s: ", options->reading.where);
    va_list values;
    va_start(values, format);
    buf_vprintf(&text, format, values);
    va_end(values);
    notices_add(&options->reading.notices, "%s", text.data);
}

static enum err_code read_words(struct sge_options *options, const char *where, char *const *words,
                                size_t count, struct sge_list *operands, struct err *err)
{
    struct sge_reading *reading = &options->reading;
    const char *outer = reading->where;
    reading->where = where;
    options->reads_soft = false; /* -soft lasts only to the end of its line */
    struct sge_line line = {&reading->table, options, &reading->notices, where};
    enum err_code code = sge_read_words(&line, words, count, err);
    reading->where = outer;
    *operands = (struct sge_list){line.operands, line.operand_count};
    return code;
}

enum err_code sge_read_command_line(struct sge_options *options, char *const *words, size_t count,
                                    struct sge_list *operands, struct err *err)
{
    return read_words(options, NULL, words, count, operands, err);
}

static enum err_code read_line(struct sge_options *options, const char *where, char *const *words,
                               size_t count, struct err *err)
{
    struct sge_list stray = {0};
    TRY(read_words(options, where, words, count, &stray, err));
    if (stray.count > 0)
        return err_set(err, ERR_UNSUPPORTED,
                       "Unknown option \"%.60s\"; a remark must come after a #", stray.items[0]);
    return ERR_NONE;
}

static enum err_code obey_directive(void *options, const char *where, char **words, size_t count,
                                    struct err *err)
{
    return read_line(options, where, words + 1, count - 1, err);
}

enum err_code sge_read_directives(struct sge_options *options, const struct buf *script,
                                  const char *name, const char *prefix, struct err *err)
{
    struct directive_rules rules = {
        .prefix = prefix,
        .after_commands = true,
        .minds_others = true,
        .words.single_dashes = true,
    };
    return directives_read(script, name, &rules, obey_directive, options, &options->reading.notices,
                           err);
}

static enum err_code read_lines(struct sge_options *options, const struct buf *text,
                                const char *path, struct err *err)
{
    struct arena *arena = options->reading.notices.arena;
    for (struct script_line line = {0}; script_next_line(text, &line);) {
        if (!script_line_is_command(&line))
            continue;
        const char *where = arena_printf(arena, "%s:%zu", path, line.number);
        struct words words = {.rules.single_dashes = true};
        if (words_split(arena_strndup(arena, line.start, line.length), arena, &words, err) ||
            read_line(options, where, words.items, words.count, err))
            return err_prefix(err, "%s", where);
    }
    return ERR_NONE;
}

enum err_code sge_read_option_file(struct sge_options *options, const char *path, struct err *err)
{
    if (options->reading.depth >= DEEPEST_FILE)
        return err_set(err, ERR_TOO_BIG, "files of options may be nested at most %d deep",
                       DEEPEST_FILE);
    AUTO_BUF struct buf text = {0};
    TRY(io_read_file(path, LIMIT_REQUEST_BYTES, &text, err));
    if (script_clean(&text, err))
        return err_prefix(err, "%s", path);
    options->reading.depth++;
    enum err_code code = read_lines(options, &text, path, err);
    options->reading.depth--;
    options->reads_soft = false;
    return code;
}
