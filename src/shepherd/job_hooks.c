#include "shepherd/job_hooks.h"

#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/io.h"
#include "dialect/slurm/gpu_variables.h"
#include "model/job.h"
#include "net/hook.h"
#include "shepherd/idle_gpus.h"

#define ADD(...) hook_add_variable(hook, arena_printf(arena, __VA_ARGS__), arena)

static const NodeHooks *hooks_of(const Launch *launch)
{
    return launch->settings && !launch->job->request->errand ? launch->settings->hooks : NULL;
}

static void add_gpus(struct hook *hook, const Launch *launch, struct arena *arena)
{
    const Share *share = launch->job->placement->shares[launch->position];
    gpu_set gpus = gpu_set_of(share->gpus, share->n_gpus);
    AUTO_BUF struct buf entries = {0};
    gpu_variables_add(&entries, &(struct gpu_view){launch->confinement, gpus, gpus});
    for (size_t at = 0; gpus && at < entries.len; at += strlen(entries.data + at) + 1)
        ADD("%s", entries.data + at);
}

static void add_job(struct hook *hook, const Job *job, struct arena *arena)
{
    AUTO_BUF struct buf nodes = {0};
    placement_format_nodes(&nodes, job->placement);
    ADD("SLURM_JOB_ID=%" PRIu64, job->id);
    ADD("SLURM_JOBID=%" PRIu64, job->id);
    ADD("SLURM_JOB_RESTART_COUNT=%" PRIu32, job->attempt);
    ADD("SLURM_JOB_USER=%s", job->owner->user_name);
    ADD("SLURM_JOB_UID=%" PRIu32, job->owner->uid);
    ADD("SLURM_UID=%" PRIu32, job->owner->uid);
    ADD("SLURM_JOB_GROUP=%s", job->owner->group_name);
    ADD("SLURM_JOB_GID=%" PRIu32, job->owner->gid);
    ADD("SLURM_JOB_PARTITION=%s", job->placement->partition);
    ADD("SLURM_JOB_NODELIST=%s", buf_text(&nodes));
    ADD("SLURM_NODELIST=%s", buf_text(&nodes));
    ADD("SLURM_JOB_NUM_NODES=%zu", job->placement->n_shares);
    if (job->array) {
        ADD("SLURM_ARRAY_JOB_ID=%" PRIu64, job->array->id);
        ADD("SLURM_ARRAY_TASK_ID=%s", job->array->tasks);
    }
}

static void describe(struct hook *hook, const Launch *launch, const struct node *node,
                     struct arena *arena)
{
    struct hook_place place = {launch->cluster,
                               launch->job->placement->shares[launch->position]->node, node->folder,
                               node->program_folder};
    hook->timeout_s = hooks_of(launch)->timeout_s;
    hook_add_place(hook, &place, arena);
    add_job(hook, launch->job, arena);
    add_gpus(hook, launch, arena);
}

static bool has_prolog(const Launch *launch)
{
    return hooks_of(launch) && *hooks_of(launch)->prolog;
}

bool prolog_is_needed(const Launch *launch)
{
    return has_prolog(launch) || idle_gpus_are_checked(launch);
}

static enum err_code prepare(const Launch *launch, const struct node *node, struct err *err)
{
    if (has_prolog(launch)) {
        AUTO_ARENA struct arena arena = {0};
        struct hook hook = {"the prolog", hooks_of(launch)->prolog};
        describe(&hook, launch, node, &arena);
        hook_add_variable(&hook, "SLURM_SCRIPT_CONTEXT=prolog_slurmd", &arena);
        TRY(hook_run(&hook, -1, err));
    }
    return idle_gpus_are_checked(launch) ? idle_gpus_become_check(launch, node->program_folder, err)
                                         : ERR_NONE;
}

static _Noreturn void run_prolog(const Launch *launch, const struct node *node, int complaints)
{
    /* The shepherd's sockets must close when it dies. */
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) < 0 || dup2(complaints, STDOUT_FILENO) < 0)
        _exit(EXIT_FAILURE);
    closefrom(STDERR_FILENO + 1);
    struct err err;
    if (prepare(launch, node, &err) == ERR_NONE)
        _exit(EXIT_SUCCESS);
    UNUSED bool told = io_write_all(STDOUT_FILENO, err.message, strlen(err.message));
    _exit(EXIT_FAILURE);
}

enum err_code prolog_start(struct prolog *prolog, const Launch *launch, const struct node *node,
                           struct err *err)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC | O_NONBLOCK) < 0)
        return err_sys(err, "cannot make a pipe for the prolog");
    AUTO_CLOSE int reader = ends[0];
    AUTO_CLOSE int writer = ends[1];
    pid_t pid = fork();
    if (pid < 0)
        return err_sys(err, "cannot fork for the prolog");
    if (pid == 0)
        run_prolog(launch, node, writer);
    *prolog = (struct prolog){pid, io_take(&reader)};
    return ERR_NONE;
}

enum err_code prolog_finish(struct prolog *prolog, int status, struct err *err)
{
    AUTO_CLOSE int complaints = prolog->complaints;
    *prolog = (struct prolog){0, -1};
    if (status == 0)
        return ERR_NONE;
    char cause[ERR_MESSAGE_SIZE] = "";
    ssize_t got = read(complaints, cause, sizeof cause - 1);
    return err_set(err, ERR_SYSTEM, "%s", got > 0 ? cause : "the prolog was interrupted");
}

bool epilog_is_set(const Launch *launch)
{
    return hooks_of(launch) && *hooks_of(launch)->epilog;
}

enum err_code epilog_run(const Launch *launch, const Outcome *outcome, const struct node *node,
                         struct err *err)
{
    AUTO_ARENA struct arena arena = {0};
    struct hook hook = {"the epilog", hooks_of(launch)->epilog};
    describe(&hook, launch, node, &arena);
    hook_add_variable(&hook, "SLURM_SCRIPT_CONTEXT=epilog_slurmd", &arena);
    if (outcome && job_has_script_at(launch->job, launch->position))
        hook_add_variable(&hook,
                          arena_printf(&arena, "SLURM_JOB_EXIT_CODE2=%" PRIu32 ":%" PRIu32,
                                       outcome->exit_status, outcome->signal),
                          &arena);
    return hook_run(&hook, -1, err);
}
