/* drover_wait.c - `drover wait JOB...`. */
#include <string.h>

#include "base/options.h"
#include "cli/commands.h"
#include "cli/report.h"
#include "dialect/slurm/job_id.h"
#include "dialect/slurm/names.h"
#include "model/wire.h"
#include "net/client.h"

enum {
    HIGHEST_STATUS = 255
};

static const struct option_spec option_specs[] = {
    {"help", 'h', NULL, option_set_flag, 0, "show this help"},
};

static const struct option_table options = {option_specs, COUNT_OF(option_specs)};

static void print_help(void)
{
    puts("Usage: drover wait JOB...\n"
         "Returns the moment the jobs have ended, with the highest of their exit statuses.\n"
         "A JOB is an id such as 12, or part of an array such as 12_3 or 12_[4-9].\n");
    options_print_help(&options, stdout);
}

static enum err_code read_jobs(char **words, int count, struct arena *arena, WaitForJobs *wanted,
                               struct err *err)
{
    struct slurm_job_ids ids = {0};
    for (int i = 0; i < count; i++)
        TRY(slurm_parse_job_ids(words[i], arena, &ids, err));
    if (ids.count == 0)
        return err_set(err, ERR_INVALID, "name the jobs to wait for");
    for (size_t i = 0; i < ids.count; i++) {
        if (ids.items[i].step)
            return err_set(err, ERR_UNSUPPORTED, "'%.80s' is a step; name its job",
                           ids.items[i].text);
        ARENA_PUSH(arena, wanted->jobs, wanted->n_jobs, ids.items[i].ref);
    }
    return ERR_NONE;
}

static void report_end(const Job *job)
{
    AUTO_BUF struct buf text = {0};
    slurm_format_job_id(&text, job);
    buf_printf(&text, " ended as %s", slurm_state_name(job->state));
    const Outcome *outcome = job->outcome;
    if (outcome && outcome->signal)
        buf_printf(&text, ", by signal %u (%s)", outcome->signal, strsignal((int)outcome->signal));
    else if (outcome && outcome->exit_status)
        buf_printf(&text, ", with exit status %u", outcome->exit_status);
    report_note("job %s%s%s", text.data, *job->explanation ? ": " : "", job->explanation);
}

int drover_wait_main(int argc, char **argv)
{
    AUTO_ARENA struct arena arena = {0};
    struct err err;
    bool help = false;
    int first = 0;
    Call call = CALL__INIT;
    call.body_case = CALL__BODY_WAIT_FOR_JOBS;
    call.wait_for_jobs = wire_new(&arena, &wait_for_jobs__descriptor);
    if (options_parse(&options, argc, argv, &help, &first, &err) ||
        (!help && read_jobs(argv + first, argc - first, &arena, call.wait_for_jobs, &err))) {
        report_error("%s; see 'drover wait --help'", err.message);
        return EXIT_FAILURE;
    }
    if (help) {
        print_help();
        return EXIT_SUCCESS;
    }
    Reply *reply = NULL;
    if (client_call(&call, &arena, &reply, &err)) {
        report_error("%s", err.message);
        return EXIT_FAILURE;
    }
    if (reply->waited->worst)
        report_end(reply->waited->worst);
    return (int)LESSER(reply->waited->exit_status, HIGHEST_STATUS);
}
