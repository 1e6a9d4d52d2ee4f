#include "cli/own/logs.h"

#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/number.h"
#include "base/subcommand.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/own/job_lookup.h"
#include "cli/own/tail.h"
#include "cli/report.h"
#include "dialect/dialect.h"
#include "model/job.h"

enum {
    FIRST_PAUSE_MS = 5,
    LONGEST_PAUSE_MS = 500,
};

struct settings {
    bool help;
    bool follows;
    const char *lines;
};

static const struct option_spec options[] = {
    {"follow", 'f', NULL, option_set_flag, offsetof(struct settings, follows),
     "go on as it grows, until the job ends"},
    {"lines", 'n', "COUNT", option_set_text, offsetof(struct settings, lines),
     "begin with only the last lines"},
    SUBCOMMAND_HELP(struct settings),
};

static const struct option_table table = {options, COUNT_OF(options)};

static const struct subcommand command = {
    "logs",
    "JOB",
    "Shows a job's output, and on standard error its errors, if they have a file of their own.\n"
    "A JOB is an id such as 12, or a task such as 12_3.",
    &table,
    .least_operands = 1,
    .most_operands = SIZE_MAX,
};

enum err_code logs_find(JobRef *ref, struct arena *arena, const Job **job, struct err *err)
{
    TRY(job_lookup_one(ref, arena, job, err));
    AUTO_BUF struct buf name = {0};
    slurm_format_job_ref(&name, ref);
    if ((*job)->request->interactive)
        return err_set(err, ERR_INVALID,
                       "job %.80s is interactive, so its output went to the "
                       "command that started it",
                       name.data);
    return ERR_NONE;
}

struct streams {
    struct tail output;
    struct tail errors;
};

static enum err_code copy(struct streams *streams, const Job *job, bool is_last, struct err *err)
{
    AUTO_BUF struct buf output = {0};
    AUTO_BUF struct buf errors = {0};
    dialect_stream_path(&output, job, JOB_STDOUT);
    dialect_stream_path(&errors, job, JOB_STDERR);
    const char *const paths[] = {buf_text(&output), buf_text(&errors)};
    struct tail *const tails[] = {&streams->output, &streams->errors};
    for (size_t i = 0; i < (strcmp(paths[0], paths[1]) == 0 ? 1 : 2); i++)
        if (strcmp(paths[i], "/dev/null") != 0)
            TRY(tail_copy(tails[i], paths[i], err));
    if (is_last && !streams->output.was_seen && !streams->errors.was_seen)
        return err_set(err, ERR_INVALID, "there is no output in %s%s%s", paths[0],
                       *job->explanation ? ": " : "", job->explanation);
    return ERR_NONE;
}

/* It comes with the job's end. Users' file names are in it, and an administrator reads it. */
static enum err_code show_errand(const Job *job, int64_t last_lines, struct err *err)
{
    if (!job_state_is_final(job->state))
        return err_set(
            err, ERR_INVALID,
            "the log of one of Drover's own jobs comes at its end; --follow waits for that");
    if (!job->outcome || job->outcome->log.len == 0)
        return err_set(err, ERR_INVALID, "it left no log that you may read%s%s",
                       *job->explanation ? ": " : "", job->explanation);
    AUTO_FREE char *text = xstrndup((const char *)job->outcome->log.data, job->outcome->log.len);
    int64_t left = 0;
    for (const char *at = text; *at; at++)
        left += *at == '\n' || !at[1];
    for (char *rest = text; rest && *rest; left--) {
        AUTO_BUF struct buf line = {0};
        text_add_printable(&line, strsep(&rest, "\n"));
        if (last_lines < 0 || left <= last_lines)
            puts(buf_text(&line));
    }
    return ERR_NONE;
}

enum err_code logs_show(JobRef *ref, bool follows, int64_t last_lines, struct err *err)
{
    struct streams streams = {{STDOUT_FILENO, last_lines}, {STDERR_FILENO, last_lines}};
    for (int64_t pause_ms = FIRST_PAUSE_MS;; pause_ms = LESSER(2 * pause_ms, LONGEST_PAUSE_MS)) {
        AUTO_ARENA struct arena arena = {0};
        const Job *job = NULL;
        TRY(logs_find(ref, &arena, &job, err));
        bool is_last = !follows || job_state_is_final(job->state);
        if (job->request->errand && is_last)
            return show_errand(job, last_lines, err);
        /* Until a job's first start, a file of that name is some earlier job's. */
        if (job->placement || job->attempt > 0)
            TRY(copy(&streams, job, is_last, err));
        else if (is_last)
            return err_set(err, ERR_JOB_NOT_RUNNING, "the job %s; see 'drover why'",
                           job_state_is_final(job->state) ? "never started" : "has not started");
        else if (pause_ms < LONGEST_PAUSE_MS && 2 * pause_ms >= LONGEST_PAUSE_MS)
            report_note("waiting for the job to start");
        if (is_last)
            return ERR_NONE;
        streams.output.last_lines = streams.errors.last_lines = -1;
        clock_sleep_ms(pause_ms);
    }
}

static enum err_code show(const struct settings *settings, struct operands operands,
                          struct selection *selection, struct err *err)
{
    int64_t lines = -1;
    if (settings->lines && number_parse(settings->lines, 0, INT64_MAX, &lines, err))
        return err_prefix(err, "--lines");
    TRY(job_lookup_read_ids(selection, operands, err));
    if (selection->ids.count != 1)
        return err_set(err, ERR_INVALID, "name one job; see 'drover logs --help'");
    return logs_show(selection->filter.jobs[0], settings->follows, lines, err);
}

int drover_logs_main(int argc, char **argv)
{
    struct settings settings = {0};
    AUTO_SELECTION struct selection selection = SELECTION_INIT;
    struct operands operands;
    struct err err;
    int status = 0;
    if (subcommand_finishes(&command, argc, argv, &settings, &settings.help, &operands, &status))
        return status;
    return report_status(show(&settings, operands, &selection, &err), &err);
}
