/* srun.c - runs tasks as a step of a job, which it first asks for if it is not inside one. Scripts
 * run it in loops, so the usual path looks up no name and never sleeps. */
#include <inttypes.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/io.h"
#include "cli/allocation.h"
#include "cli/batch.h"
#include "cli/commands.h"
#include "cli/job_command.h"
#include "cli/report.h"
#include "cli/slurm/srun_address.h"
#include "cli/slurm/srun_broadcast.h"
#include "cli/step_drive.h"
#include "dialect/slurm/components.h"
#include "dialect/slurm/multi_prog.h"
#include "model/components.h"
#include "model/limits.h"
#include "model/software.h"
#include "model/wire.h"
#include "net/client.h"
#include "net/rescue.h"
#include "tree/layout.h"
#include "tree/redirect.h"
#include "tree/session.h"

#define SYNOPSIS "[OPTION]... COMMAND [ARGUMENT]..."
#define ALLOCATION_FAILED "Unable to allocate resources"

enum {
    SILENT_WAIT_S = 10 /* for other steps to make room */
};

struct srun {
    struct job_command command;
    struct slurm_step_request request;
    struct multi_prog *programs; /* with --multi-prog */
    struct allocation allocation;

    bool has_announced_wait;
    StepGranted *granted;
    struct attendance *attendance; /* of the step */
};

static void srun_free(struct srun *srun)
{
    attendance_end(srun->attendance);
    allocation_leave(&srun->allocation);
    arena_free(&srun->command.arena);
}

static bool is_given(const struct srun *srun, enum slurm_option option)
{
    return slurm_option_given(&srun->command.options, option);
}

static const char *value_of(const struct srun *srun, enum slurm_option option)
{
    const char *value = slurm_option_value(&srun->command.options, option);
    return value && *value ? value : NULL;
}

/* Without --ntasks, the file tells how many tasks there are. */
static enum err_code read_programs(struct srun *srun, struct err *err)
{
    static const struct option_spec ntasks = {"ntasks", 'n', .field = SLURM_OPT_NTASKS};
    struct job_command *command = &srun->command;
    const char *path = command->operands[0];
    AUTO_BUF struct buf text = {0};
    TRY(io_read_file(path, LIMIT_SCRIPT_BYTES, &text, err));
    TRY(multi_prog_parse(&text, path, &command->arena, &srun->programs, err));
    uint32_t tasks = multi_prog_task_count(srun->programs);
    if (tasks && !is_given(srun, SLURM_OPT_NTASKS))
        command->options.settings[SLURM_OPT_NTASKS] = (struct slurm_setting){
            SLURM_FROM_SCRIPT, &ntasks, arena_printf(&command->arena, "%u", tasks), path};
    return ERR_NONE;
}

/* A job that srun makes for itself must not hide these behind its private /tmp. */
static char *file_on_nodes(struct srun *srun, enum slurm_option option)
{
    const Redirect *redirect =
        session_parse_redirect(value_of(srun, option), UINT32_MAX, &srun->command.arena);
    return redirect && redirect_is_on_nodes(redirect) ? redirect->pattern : "";
}

static void list_paths(struct srun *srun, const Batch *batch)
{
    StepRequest *step = srun->request.step;
    char *folder = srun->request.plan->work_folder;
    char *paths[] = {folder, srun->command.operands[0], batch->input, batch->output, batch->error};
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        if (*paths[i] == '/')
            ARENA_PUSH(&srun->command.arena, step->paths, step->n_paths, paths[i]);
    for (size_t i = 1; i < srun->command.command_count; i++)
        if (**job_command_of(&srun->command, i) == '/')
            ARENA_PUSH(&srun->command.arena, step->paths, step->n_paths,
                       *job_command_of(&srun->command, i));
    if (is_given(srun, SLURM_OPT_CHDIR) && access(folder, F_OK) < 0)
        step->unseen_folder = folder;
    srun->request.plan->works_in_hosts_tmp =
        strcmp(folder, "/tmp") == 0 && !rescue_tmp_is_private();
}

static enum err_code build(struct srun *srun, struct err *err)
{
    struct slurm_step_request *request = &srun->request;
    TRY(slurm_build_step_parts(request, err));
    JobRequest *job = request->job.submit->request;
    job_command_describe(&srun->command, job, basename(srun->command.operands[0]));
    batch_describe_command(job->batch, srun->command.operands[0], NULL, 0, &srun->command.arena);
    job->batch->input = file_on_nodes(srun, SLURM_OPT_INPUT);
    job->batch->output = file_on_nodes(srun, SLURM_OPT_OUTPUT);
    job->batch->error = file_on_nodes(srun, SLURM_OPT_ERROR);
    list_paths(srun, job->batch);
    request->step->name = job->name;
    request->step->submit_line = job->batch->submit_line;
    request->plan->umask = job->batch->umask;
    request->plan->pty &= isatty(STDIN_FILENO);
    return ERR_NONE;
}

static enum err_code prepare(struct srun *srun, struct err *err)
{
    struct job_command *command = &srun->command;
    if (command->operand_count == 0)
        return err_set(err, ERR_INVALID, "No command given to execute.");
    TRY(job_command_open_request(command, &srun->request.job, err));
    TRY(slurm_find_step_job(&srun->request, err));
    TRY(job_command_set_up_allocation(command, &srun->allocation, err));
    if (is_given(srun, SLURM_OPT_BCAST) &&
        (is_given(srun, SLURM_OPT_MULTI_PROG) || command->command_count > 1))
        return err_set(err, ERR_UNSUPPORTED,
                       "--bcast is not supported for several programs; copy them with sbcast");
    if (is_given(srun, SLURM_OPT_MULTI_PROG))
        TRY(read_programs(srun, err));
    TRY(build(srun, err));
    TRY(job_command_read_x11(command, &srun->request.plan->x11, err));
    if (is_given(srun, SLURM_OPT_PTY) && !srun->request.plan->pty)
        slurm_add_notice(&command->options, "--pty is ignored: standard input is not a terminal");
    uint32_t tasks = srun->request.job.submit->request->resources->chunks[0]->tasks;
    return srun->programs && tasks ? multi_prog_check(srun->programs, tasks, err) : ERR_NONE;
}

static bool keeps_waiting(void *context, int64_t waited_s)
{
    struct srun *srun = context;
    if (srun->allocation.patience_s >= 0 && waited_s >= srun->allocation.patience_s)
        return false;
    if (waited_s >= SILENT_WAIT_S && !srun->has_announced_wait &&
        !is_given(srun, SLURM_OPT_QUIET)) {
        srun->has_announced_wait = true;
        report_note("Job %" PRIu64 " step creation temporarily disabled, retrying (Requested nodes "
                    "are busy)",
                    srun->request.job_id);
        report_note("other steps are using what this one needs; --overlap would share it");
    }
    return true;
}

static enum err_code call_create_step(struct srun *srun, struct err *err)
{
    CreateStep create = CREATE_STEP__INIT;
    create.job_id = srun->request.job_id;
    create.request = srun->request.step;
    create.immediate = srun->allocation.patience_s == 0;
    Call call = CALL__INIT;
    call.body_case = CALL__BODY_CREATE_STEP;
    call.create_step = &create;
    Reply *reply = NULL;
    TRY(client_call_ticking(&call, &(struct client_ticker){keeps_waiting, srun},
                            &srun->command.arena, &reply, err));
    srun->granted = reply->step_granted;
    return ERR_NONE;
}

static enum err_code create_step(struct srun *srun, struct err *err)
{
    enum err_code code = call_create_step(srun, err);
    if ((code == ERR_STEP_MEMORY || code == ERR_NO_SUCH_GRES) && !srun->allocation.job_id &&
        slurm_forget_inherited_amounts(&srun->command.options)) {
        TRY(build(srun, err));
        code = call_create_step(srun, err);
    }
    TRY(code);
    if (srun->has_announced_wait)
        report_note("Step created for job %" PRIu64, srun->request.job_id);
    Attend attend = ATTEND__INIT;
    attend.job_id = srun->granted->step->job_id;
    attend.has_step = true;
    attend.step = srun->granted->step->id;
    return attendance_begin(&attend, &srun->attendance, err);
}

static int refuse_step(struct srun *srun, const struct err *err)
{
    uint64_t job_id = srun->request.job_id;
    bool is_gone = err->code == ERR_NO_SUCH_JOB || err->code == ERR_JOB_ENDED;
    const char *context = arena_printf(&srun->command.arena, "Unable to %s for job %" PRIu64,
                                       is_gone ? "confirm allocation" : "create step", job_id);
    if (err->code == ERR_TRY_LATER && srun->allocation.patience_s >= 0) {
        report_error("%s: Requested nodes are busy", context);
        return allocation_busy_status();
    }
    slurm_report_failure(context, err);
    if (is_gone && srun->command.options.settings[SLURM_OPT_JOB_ID].origin)
        report_note("unset SLURM_JOB_ID and SLURM_JOBID to get a new job");
    return allocation_error_status(EXIT_FAILURE);
}

static void add_programs(struct srun *srun, uint32_t tasks)
{
    struct arena *arena = &srun->command.arena;
    Plan *plan = srun->request.plan;
    for (uint32_t rank = 0; rank < tasks;) {
        const StepPart *part = step_part_of_rank(srun->granted->step, rank);
        Program *program = wire_new(arena, &program__descriptor);
        program->first_rank = rank;
        rank = part ? rank + part->task_count : tasks;
        program->last_rank = rank - 1;
        multi_prog_add_words(program, job_command_of(&srun->command, part ? part->command : 0),
                             arena);
        ARENA_PUSH(arena, plan->programs, plan->n_programs, program);
    }
}

static enum err_code complete_plan(struct srun *srun, struct err *err)
{
    struct arena *arena = &srun->command.arena;
    char **operands = srun->command.operands;
    Plan *plan = srun->request.plan;
    uint32_t tasks = layout_task_count(srun->granted->step);
    TRY(slurm_complete_plan(&srun->request, srun->granted, err));
    const char *address = srun_address(srun->granted->grant, arena);
    ARENA_PUSH(arena, plan->variables, plan->n_variables,
               arena_printf(arena, "SLURM_LAUNCH_NODE_IPADDR=%s", address));
    ARENA_PUSH(arena, plan->variables, plan->n_variables,
               arena_printf(arena, "SLURM_SRUN_COMM_HOST=%s", address));
    plan->input = session_parse_redirect(value_of(srun, SLURM_OPT_INPUT), tasks, arena);
    plan->output = session_parse_redirect(value_of(srun, SLURM_OPT_OUTPUT), tasks, arena);
    plan->error = session_parse_redirect(value_of(srun, SLURM_OPT_ERROR), tasks, arena);
    if (srun->programs)
        return multi_prog_expand(srun->programs, tasks, operands + 1, arena, plan, err);
    add_programs(srun, tasks);
    return ERR_NONE;
}

/* Returns an errno. The signals that the session has blocked are not blocked in the child. */
static int spawn(char **words, char **variables, pid_t *pid)
{
    sigset_t none;
    sigemptyset(&none);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    int cause = posix_spawnp(pid, words[0], NULL, &attributes, words, variables);
    posix_spawnattr_destroy(&attributes);
    return cause;
}

static enum err_code run_helper(const char *kind, char **words, char **variables, struct err *err)
{
    const char *program = words[0];
    pid_t pid = 0;
    int status = spawn(words, variables, &pid);
    if (status != 0)
        return err_set(err, ERR_SYSTEM, "cannot run the %s %s: %s", kind, program,
                       strerror(status));
    if (waitpid(pid, &status, 0) < 0)
        return err_sys(err, "cannot wait for the %s %s", kind, program);
    if (status == 0)
        return ERR_NONE;
    return err_set(err, ERR_SYSTEM, "the %s %s failed with %s %d", kind, program,
                   WIFSIGNALED(status) ? "signal" : "status",
                   WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status));
}

/* It runs on this host, with the step's command as its arguments. */
static enum err_code run_hook(struct srun *srun, enum slurm_option option, struct err *err)
{
    const char *program = value_of(srun, option);
    if (!program || strcasecmp(program, "none") == 0)
        return ERR_NONE;
    struct job_command *command = &srun->command;
    const char *kind = command->options.settings[option].option->name;
    char **words = software_prepend(&command->arena, (char **)&program, 1, command->operands);
    const char *cluster = NULL;
    TRY(slurm_cluster_name(&command->arena, &cluster, err));
    struct variables variables = {&command->arena};
    allocation_fill_variables(srun->granted->job, cluster, &variables);
    return run_helper(kind, words, variables_vector(&variables), err);
}

static enum err_code broadcast(struct srun *srun, struct err *err)
{
    if (!is_given(srun, SLURM_OPT_BCAST))
        return ERR_NONE;
    const char *destination = value_of(srun, SLURM_OPT_BCAST);
    char **words = NULL;
    TRY(srun_broadcast_command(srun->granted->step, destination, srun->request.plan->work_folder,
                               srun->command.operands, &srun->command.arena, &words, err));
    return run_helper("copy by", words, environ, err);
}

static void notice_other_threads(const struct srun *srun)
{
    const struct slurm_setting *settings = srun->command.options.settings;
    const struct slurm_setting *typed = &settings[SLURM_OPT_THREADS_PER_CORE];
    if (typed->layer != SLURM_FROM_COMMAND_LINE)
        typed = &settings[SLURM_OPT_HINT];
    const Job *job = srun->granted->job;
    if (typed->layer == SLURM_FROM_COMMAND_LINE &&
        srun->request.step->chunk->one_thread_per_core !=
            job->request->resources->chunks[0]->one_thread_per_core)
        report_warning("--%s is ignored: a step uses the threads that its job has, so give it when "
                       "asking for the job",
                       typed->option->name);
}

static int run_step(struct srun *srun)
{
    bool owns_job = srun->allocation.job_id != 0;
    struct err err;
    if (create_step(srun, &err))
        return refuse_step(srun, &err);
    notice_other_threads(srun);
    if (broadcast(srun, &err) || complete_plan(srun, &err) ||
        run_hook(srun, SLURM_OPT_PROLOG, &err)) {
        report_error("%s", err.message);
        step_abandon(srun->granted, owns_job);
        return allocation_error_status(EXIT_FAILURE);
    }
    if (is_given(srun, SLURM_OPT_VERBOSE))
        report_note("launching StepId=%" PRIu64 ".%u: %u tasks on %zu nodes", srun->request.job_id,
                    srun->granted->step->id, layout_task_count(srun->granted->step),
                    srun->granted->step->n_shares);
    struct step_manner manner = {
        .plan = srun->request.plan,
        .wait_s = srun->request.wait_s,
        .is_quiet = is_given(srun, SLURM_OPT_QUIET),
        .is_verbose = is_given(srun, SLURM_OPT_VERBOSE),
        .quits_on_interrupt = is_given(srun, SLURM_OPT_QUIT_ON_INTERRUPT),
        .passes_interrupt = is_given(srun, SLURM_OPT_DISABLE_STATUS),
    };
    int status = step_drive(&manner, srun->granted, srun->attendance, owns_job);
    if (run_hook(srun, SLURM_OPT_EPILOG, &err))
        report_error("%s", err.message);
    return status;
}

static int run(struct srun *srun)
{
    struct slurm_step_request *request = &srun->request;
    struct err err;
    enum err_code code = prepare(srun, &err);
    job_command_show_options(&srun->command);
    if (code)
        return allocation_error_status(job_command_reject(
            &request->job, request->job_id ? "Unable to create step" : ALLOCATION_FAILED, &err));
    if (is_given(srun, SLURM_OPT_TEST_ONLY)) {
        request->job.submit->request->interactive = true;
        if (job_command_submit(&srun->command, request->job.submit, &request->job_id, &err))
            return allocation_error_status(slurm_report_failure("allocation failure", &err));
        return EXIT_SUCCESS;
    }
    if (!request->job_id) {
        if (!allocation_obtain(&srun->allocation, request->job.submit, ALLOCATION_FAILED))
            return srun->allocation.exit_status;
        request->job_id = srun->allocation.job_id;
    }
    return run_step(srun);
}

int srun_main(int argc, char **argv)
{
    __attribute__((cleanup(srun_free))) struct srun srun = {0};
    struct job_command *command = &srun.command;
    struct err err;
    int status = EXIT_SUCCESS;
    if (job_command_begin(command, SLURM_SRUN, argc, argv, &err) ||
        job_command_read_variables(command, &err))
        return allocation_error_status(job_command_refuse(command, &err));
    if (slurm_common_finishes(&command->common, &command->table, SYNOPSIS, &status))
        return status;
    const char *mpi = value_of(&srun, SLURM_OPT_MPI);
    if (mpi && strcmp(mpi, "list") == 0) {
        fputs("MPI plugin types are...\n\tnone\n\tpmi2\n\tpmix\n", stdout);
        return EXIT_SUCCESS;
    }
    return run(&srun);
}
