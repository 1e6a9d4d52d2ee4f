/* sbcast.c - copies a file to each node of a job, as the input of a step that leaves no record. */
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/io.h"
#include "base/time_units.h"
#include "cli/commands.h"
#include "cli/joining.h"
#include "cli/report.h"
#include "cli/slurm/common.h"
#include "model/limits.h"
#include "model/wire.h"
#include "net/client.h"

enum {
    SIGNAL_STATUS_BASE = 128,
};

struct settings {
    struct slurm_common common;
    const char *job;
    int64_t fan_out;
    int64_t timeout_s;
    bool force;
    bool preserve;
    bool verbose;
    const Step *step;
};

static enum err_code refuse_libraries(UNUSED void *settings,
                                      UNUSED const struct option_spec *option, const char *value,
                                      struct err *err)
{
    if (value && (strcasecmp(value, "no") == 0 || strcasecmp(value, "n") == 0))
        return ERR_NONE;
    return err_set(err, ERR_UNSUPPORTED,
                   "--send-libs is not supported; send each library by itself");
}

#define AT(member) offsetof(struct settings, member)

static const struct option_spec option_specs[] = {
    {"force", 'f', NULL, option_set_flag, AT(force), "replace a file that is there",
     "SBCAST_FORCE"},
    {"preserve", 'p', NULL, option_set_flag, AT(preserve), "keep the file's times and exact mode",
     "SBCAST_PRESERVE"},
    {"jobid", 'j', "JOB[.STEP]", option_set_text, AT(job), "copy to the nodes of this job or step"},
    {"fanout", 'F', "COUNT", slurm_option_count, AT(fan_out),
     "the most nodes that each node passes it on to", "SBCAST_FANOUT"},
    {"treewidth"},
    {"timeout", 't', "SECONDS", slurm_option_count, AT(timeout_s),
     "give up when the first node has been out of reach for so long", "SBCAST_TIMEOUT"},
    {"verbose", 'v', NULL, option_set_flag, AT(verbose), "tell of each node that has the file"},
    {"send-libs", 0, "[no]", refuse_libraries, 0, "only no is accepted", "SBCAST_SEND_LIBS"},
    {"compress", 'C', "[LIBRARY]", NULL, 0, "the file is sent as it is", "SBCAST_COMPRESS",
     OPTION_IGNORED},
    {"size", 's', "SIZE", NULL, 0, "the file is sent as a stream", "SBCAST_SIZE", OPTION_IGNORED},
    {"exclude", 0, "PATHS", NULL, 0, "no libraries are sent", "SBCAST_EXCLUDE", OPTION_IGNORED},
    SLURM_COMMON_OPTIONS(struct settings, 'h'),
};

static const struct option_table options = {option_specs, COUNT_OF(option_specs)};

static int64_t ns_of(struct timespec instant)
{
    return (int64_t)instant.tv_sec * NS_PER_S + instant.tv_nsec;
}

/* Makes the file this process's input. */
static enum err_code open_source(const char *path, FileCopy *copy, struct err *err)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) < 0 || dup2(fd, STDIN_FILENO) < 0)
        return err_sys(err, "cannot open %s", path);
    if (fd == STDIN_FILENO)
        io_take(&fd);
    if (!S_ISREG(status.st_mode))
        return err_set(err, ERR_INVALID, "%s is not a plain file", path);
    copy->size = (uint64_t)status.st_size;
    copy->mode = status.st_mode;
    copy->access_ns = ns_of(status.st_atim);
    copy->modify_ns = ns_of(status.st_mtim);
    return ERR_NONE;
}

static enum err_code make_plan(const struct settings *settings, const char *source,
                               const char *target, struct arena *arena, Plan *plan, struct err *err)
{
    AUTO_FREE char *folder = *target == '/' ? NULL : getcwd(NULL, 0);
    if (*target != '/' && !folder)
        return err_sys(err, "cannot tell the working directory");
    bool names_folder = !*target || target[strlen(target) - 1] == '/';
    plan->copy = wire_new(arena, &file_copy__descriptor);
    plan->copy->path = arena_printf(arena, "%s%s%s%s", folder ? folder : "", folder ? "/" : "",
                                    target, names_folder ? basename(source) : "");
    plan->copy->replace = settings->force;
    plan->copy->preserve = settings->preserve;
    plan->work_folder = "/";
    plan->umask = umask(0);
    umask(plan->umask);
    plan->fan_out = (uint32_t)settings->fan_out;
    return open_source(source, plan->copy, err);
}

static enum err_code confine_to_step(struct step_name name, struct arena *arena,
                                     StepRequest *request, struct err *err)
{
    StepGranted *running = NULL;
    TRY(joining_join(name, arena, &running, err));
    AUTO_BUF struct buf nodes = {0};
    for (size_t i = 0; i < running->step->n_shares; i++)
        buf_printf(&nodes, "%s%s", i ? "," : "", running->step->shares[i]->node);
    request->required_nodes = arena_strdup(arena, buf_text(&nodes));
    request->chunk->min_nodes = request->chunk->max_nodes = (uint32_t)running->step->n_shares;
    return ERR_NONE;
}

static enum err_code get_grant(const char *job, struct arena *arena, StepGranted **granted,
                               struct err *err)
{
    if (!job)
        return err_set(err, ERR_INVALID, "this is not inside a job; name one with --jobid");
    struct step_name name;
    TRY(joining_read_name(job, arena, &name, err));
    CreateStep create = CREATE_STEP__INIT;
    create.job_id = name.job_id;
    create.unlisted = true;
    create.request = wire_new(arena, &step_request__descriptor);
    create.request->name = "sbcast";
    create.request->chunk = wire_new(arena, &chunk__descriptor);
    if (name.has_step)
        TRY(confine_to_step(name, arena, create.request, err));
    Reply *reply = NULL;
    TRY(client_ask(CALL__BODY_CREATE_STEP, &create, arena, &reply, err));
    *granted = reply->step_granted;
    return ERR_NONE;
}

static void tell_of_node(void *context, const TaskExit *exit, UNUSED bool expected)
{
    const struct settings *settings = context;
    const char *node = settings->step->shares[exit->node]->node;
    if (exit->signal)
        report_error("%s: the copy was ended by signal %u", node, exit->signal);
    else if (exit->exit_status)
        report_error("%s: %s", node, exit->failure);
    else if (settings->verbose)
        report_note("%s has the file", node);
}

static void tell_warning(UNUSED void *context, const char *text)
{
    report_warning("%s", text);
}

static int broadcast(struct settings *settings, const char *source, const char *target)
{
    AUTO_ARENA struct arena arena = {0};
    Plan plan = PLAN__INIT;
    StepGranted *granted = NULL;
    struct err err;
    if (make_plan(settings, source, target, &arena, &plan, &err) ||
        get_grant(settings->job, &arena, &granted, &err))
        return slurm_report_failure(NULL, &err);
    settings->step = granted->step;
    struct session_setup setup = {
        granted, &plan, false, {.task_ended = tell_of_node, .warning = tell_warning}, settings};
    struct joining_end end = {0};
    if (joining_run(&setup, settings->timeout_s, &end, &err))
        return slurm_report_failure(NULL, &err);
    if (end.signal)
        return SIGNAL_STATUS_BASE + end.signal;
    return end.outcome.exit_status || end.outcome.signal ? EXIT_FAILURE : EXIT_SUCCESS;
}

int sbcast_main(int argc, char **argv)
{
    struct settings settings = {.job = getenv("SLURM_JOB_ID"), .timeout_s = CALL_PATIENCE_S};
    struct err err;
    int first = 0;
    int status = 0;
    if (options_read_environment(&options, argv[0], &settings, &err) ||
        options_parse(&options, argc, argv, &settings, &first, &err))
        return slurm_report_usage(&err);
    if (slurm_common_finishes(&settings.common, &options, "[OPTION]... SOURCE DEST", &status))
        return status;
    if (argc - first != 2) {
        err_fill(&err, ERR_INVALID, "name the file to copy, and where it is to go");
        return slurm_report_usage(&err);
    }
    return broadcast(&settings, argv[first], argv[first + 1]);
}
