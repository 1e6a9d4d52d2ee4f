/* scancel.c - cancels jobs, or sends them a signal. */
#include <ctype.h>
#include <inttypes.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "base/io.h"
#include "base/number.h"
#include "base/script.h"
#include "base/signal_name.h"
#include "base/text.h"
#include "cli/calls.h"
#include "cli/commands.h"
#include "cli/report.h"
#include "cli/selection.h"
#include "cli/slurm/common.h"
#include "dialect/slurm/display.h"
#include "model/job_number.h"
#include "model/limits.h"
#include "model/wire.h"
#include "net/client.h"

struct settings {
    struct slurm_common common;
    struct selection selection;
    uint32_t signal;
    bool has_signal, batch, full, interactive, quiet, verbose;
};

static enum err_code set_signal(void *target, UNUSED const struct option_spec *option,
                                const char *value, struct err *err)
{
    struct settings *settings = target;
    settings->has_signal = true;
    if (signal_parse(value, &settings->signal, err))
        return err_set(err, ERR_INVALID, "Unknown job signal: %.80s", value);
    return ERR_NONE;
}

static enum err_code set_nodes(void *settings, const struct option_spec *option, const char *value,
                               struct err *err)
{
    if (!strchr(value, '/'))
        return selection_option_nodes(settings, option, value, err);
    AUTO_BUF struct buf file = {0};
    TRY(io_read_file(value, LIMIT_ARGUMENT_BYTES, &file, err));
    TRY(script_clean(&file, err));
    return selection_option_nodes(settings, option, buf_text(&file), err);
}

#define FLAG(member) NULL, option_set_flag, offsetof(struct settings, member)
#define SELECT(value, apply) value, apply, offsetof(struct settings, selection)

static const struct option_spec options[] = {
    {"account", 'A', SELECT("NAMES", selection_option_accounts), "only jobs of these accounts",
     "SCANCEL_ACCOUNT"},
    {"batch", 'b', FLAG(batch), "signal only the script's own process", "SCANCEL_BATCH"},
    {"ctld", .help = "go through the controller, as is always done", "SCANCEL_CTLD"},
    {"cron", 'c', .help = "cancel scrontab's jobs too, as is always done", "SCANCEL_CRON"},
    {"admin-comment", 0, "TEXT", .help = "--reason puts a text in the audit log",
     .support = OPTION_IGNORED},
    {"full", 'f', FLAG(full), "signal every process of the job", "SCANCEL_FULL"},
    {"hurry", 'H', .help = "there are no burst buffers", "SCANCEL_HURRY", OPTION_IGNORED},
    {"interactive", 'i', FLAG(interactive), "ask about each job", "SCANCEL_INTERACTIVE"},
    {"me", 0, SELECT(NULL, selection_option_me), "only your own jobs"},
    {"name", 'n', SELECT("NAMES", selection_option_names), "only jobs of these names",
     "SCANCEL_NAME"},
    {"jobname"},
    {"nodelist", 'w', SELECT("NODES", set_nodes), "only jobs on these nodes, or those in a file"},
    {"partition", 'p', SELECT("NAMES", selection_option_partitions),
     "only jobs in these partitions", "SCANCEL_PARTITION"},
    {"qos", 'q', SELECT("NAMES", selection_option_qos), "only jobs of these QOS", "SCANCEL_QOS"},
    {"quiet", 'Q', FLAG(quiet), "say nothing of jobs that have ended or are unknown"},
    {"reservation", 'R', SELECT("NAMES", selection_option_reservations),
     "only jobs of these reservations"},
    {"sibling", 0, "CLUSTER", .help = "there is no federation", .support = OPTION_REFUSED},
    {"signal", 's', "SIGNAL", set_signal, 0, "send this to the job's steps, and do not cancel it"},
    {"state", 't', SELECT("STATES", selection_option_states),
     "only jobs that are PENDING, RUNNING or SUSPENDED", "SCANCEL_STATE"},
    {"user", 'u', SELECT("USERS", selection_option_users), "only jobs of these users",
     "SCANCEL_USER"},
    {"verbose", 'v', FLAG(verbose), "tell what is done", "SCANCEL_VERBOSE"},
    {"wckey", 0, SELECT("KEYS", selection_option_wckeys), "only jobs with these keys",
     "SCANCEL_WCKEY"},
    CLIENT_REASON_OPTION,
    SLURM_COMMON_OPTIONS(struct settings, 0),
};

static const struct option_table table = {options, COUNT_OF(options)};

/* 'y', 'n', or EOF if no answer will come. */
static int ask(const ActOnJobs *act, const Job *job, const JobRef *step)
{
    AUTO_BUF struct buf question = {0};
    buf_printf(&question, "%s %s_id=", act->action == JOB_ACTION__CANCEL ? "Cancel" : "Signal",
               step ? "step" : "job");
    slurm_format_job_id(&question, job);
    if (step)
        buf_printf(&question, ".%u", step->step);
    buf_add_text(&question, " name=");
    text_add_printable(&question, job->request->name);
    buf_add_text(&question, " partition=");
    slurm_format_partitions(&question, job);
    AUTO_FREE char *line = NULL;
    for (size_t capacity = 0;;) {
        printf("%s [y/n]? ", buf_text(&question));
        if (fflush(stdout) != 0 || getline(&line, &capacity, stdin) < 0)
            return EOF;
        int answer = tolower((unsigned char)line[strspn(line, " \t")]);
        if (answer == 'y' || answer == 'n')
            return answer;
    }
}

/* Narrows the filter to the jobs that the user agrees to, which may be none. */
static enum err_code confirm(const ActOnJobs *act, struct arena *arena, struct err *err)
{
    JobFilter *filter = act->filter;
    bool only_own = filter->n_jobs == 0 && getuid() != 0;
    const JobRef *step = filter->n_jobs && filter->jobs[0]->has_step ? filter->jobs[0] : NULL;
    JobList *list = NULL;
    TRY(call_list_jobs(filter, true, arena, &list, err));
    filter->jobs = NULL;
    filter->n_jobs = 0;
    for (size_t i = 0; i < list->n_jobs && !feof(stdin); i++) {
        const Job *job = list->jobs[i];
        if (job_state_is_final(job->state) || (only_own && job->owner->uid != getuid()) ||
            ask(act, job, step) != 'y')
            continue;
        JobRef *ref = wire_new(arena, &job_ref__descriptor);
        ref->id = job_number(job);
        ref->has_step = step != NULL;
        ref->step = step ? step->step : 0;
        if (job->array)
            ref->tasks = job->array->tasks;
        ARENA_PUSH(arena, filter->jobs, filter->n_jobs, ref);
    }
    return ERR_NONE;
}

/* A job that is gone needs no cancelling, so that is no failure. `job` may be NULL. */
static int judge(const struct settings *settings, const ActOnJobs *act, const JobRef *job,
                 const struct err *err)
{
    bool gone = err->code == ERR_NO_SUCH_JOB || err->code == ERR_JOB_ENDED;
    bool harmless = gone && (act->action == JOB_ACTION__CANCEL || settings->quiet);
    bool is_step = job && job->has_step;
    if (is_step && err->code == ERR_NO_SUCH_JOB)
        harmless = settings->quiet;
    if (harmless && !settings->verbose)
        return EXIT_SUCCESS;
    AUTO_BUF struct buf context = {0};
    buf_add_text(&context, "Kill job error");
    if (job) {
        buf_add_text(&context, is_step ? " on job step id " : " on job id ");
        slurm_format_job_ref(&context, job);
    }
    slurm_report_failure(buf_text(&context), err);
    return harmless ? EXIT_SUCCESS : EXIT_FAILURE;
}

static void announce(const ActOnJobs *act)
{
    for (size_t i = 0; i < act->filter->n_jobs; i++) {
        AUTO_BUF struct buf id = {0};
        slurm_format_job_ref(&id, act->filter->jobs[i]);
        if (act->action == JOB_ACTION__CANCEL)
            report_note("Terminating job %s", buf_text(&id));
        else
            report_note("Signal %" PRIu32 " to job %s", act->signal, buf_text(&id));
    }
}

static ActOnJobs plan(const struct settings *settings, JobFilter *filter, bool to_script)
{
    ActOnJobs act = ACT_ON_JOBS__INIT;
    act.filter = filter;
    act.signal = settings->has_signal ? settings->signal : SIGKILL;
    if (to_script || (settings->batch && !settings->full))
        act.signal_target = SIGNAL_TARGET__SCRIPT;
    else if (settings->full)
        act.signal_target = SIGNAL_TARGET__EVERY_PROCESS;
    bool kills_job = act.signal == SIGKILL && act.signal_target == SIGNAL_TARGET__STEPS;
    bool cancels = kills_job || (!settings->has_signal && !to_script);
    act.action = cancels ? JOB_ACTION__CANCEL : JOB_ACTION__SIGNAL;
    return act;
}

static int act_on(const struct settings *settings, JobFilter filter, bool to_script)
{
    AUTO_ARENA struct arena arena = {0};
    struct err err;
    ActOnJobs act = plan(settings, &filter, to_script);
    if (settings->interactive) {
        if (confirm(&act, &arena, &err))
            return judge(settings, &act, NULL, &err);
        if (filter.n_jobs == 0)
            return EXIT_SUCCESS;
    }
    if (settings->verbose)
        announce(&act);
    Acted *acted = NULL;
    if (call_act_on_jobs(&act, &arena, &acted, &err))
        return judge(settings, &act, NULL, &err);
    if (settings->verbose && filter.n_jobs == 0)
        report_note("jobs that matched: %" PRIu32, acted->job_count);
    int status = EXIT_SUCCESS;
    for (size_t i = 0; i < acted->n_failures; i++) {
        const Failure *failure = acted->failures[i];
        err_fill(&err, failure->code, "%s", failure->message);
        status |= judge(settings, &act, failure->job, &err);
    }
    return status;
}

static int act_on_step(struct settings *settings, const struct slurm_job_id *id)
{
    struct err err;
    int64_t step = 0;
    if (number_parse(id->step, 0, INT32_MAX, &step, &err)) {
        err_fill(&err, ERR_NO_SUCH_JOB, "a step is '" SLURM_BATCH_STEP "', or has a number");
        const char *context =
            arena_printf(&settings->selection.arena, "Kill job error on job step id %s", id->text);
        return settings->quiet ? EXIT_SUCCESS : slurm_report_failure(context, &err);
    }
    JobRef *ref = id->ref;
    ref->has_step = true;
    ref->step = (uint32_t)step;
    JobFilter filter = settings->selection.filter;
    filter.jobs = &ref;
    filter.n_jobs = 1;
    return act_on(settings, filter, false);
}

static int act_on_selection(struct settings *settings)
{
    struct selection *selection = &settings->selection;
    if (selection->ids.count == 0)
        return act_on(settings, selection->filter, false);

    JobFilter jobs = selection->filter;
    jobs.jobs = NULL;
    jobs.n_jobs = 0;
    JobFilter scripts = jobs;
    int status = EXIT_SUCCESS;
    for (size_t i = 0; i < selection->ids.count; i++) {
        const struct slurm_job_id *id = &selection->ids.items[i];
        if (!id->step || strcmp(id->step, SLURM_BATCH_STEP) == 0) {
            JobFilter *filter = id->step ? &scripts : &jobs;
            ARENA_PUSH(&selection->arena, filter->jobs, filter->n_jobs, id->ref);
        } else {
            status |= act_on_step(settings, id);
        }
    }
    if (jobs.n_jobs > 0)
        status |= act_on(settings, jobs, false);
    if (scripts.n_jobs > 0)
        status |= act_on(settings, scripts, true);
    return status;
}

static int run(struct settings *settings, int argc, char **argv)
{
    struct err err;
    int first = 0;
    int status = 0;
    if (options_read_environment(&table, argv[0], settings, &err) ||
        options_parse(&table, argc, argv, settings, &first, &err))
        return slurm_report_usage(&err);
    if (slurm_common_finishes(&settings->common, &table, "[OPTION]... [JOB[_TASKS][.STEP]]...",
                              &status))
        return status;
    for (int i = first; i < argc; i++)
        if (selection_add_jobs(&settings->selection, argv[i], &err))
            return slurm_report_failure(NULL, &err);
    /* An id that is an empty shell variable must not widen the selection to all that matches. */
    if (!settings->selection.given || (first < argc && settings->selection.ids.count == 0)) {
        report_error("No job identification provided");
        return EXIT_FAILURE;
    }
    if (selection_matches_nothing(&settings->selection))
        return EXIT_SUCCESS;
    return act_on_selection(settings);
}

int scancel_main(int argc, char **argv)
{
    struct settings settings = {.selection = SELECTION_INIT};
    settings.selection.last_option_wins = true;
    int status = run(&settings, argc, argv);
    selection_free(&settings.selection);
    return status;
}
