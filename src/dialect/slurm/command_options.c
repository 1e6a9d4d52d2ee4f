#include "dialect/slurm/command_options.h"

#include <string.h>

#include "base/strlist.h"
#include "base/text.h"
#include "dialect/dialect.h"
#include "dialect/slurm/rows.h"

#define BATCH_PREFIX "SBATCH_"

/* Each takes the place of a shared row of the same name. */
static const struct option_spec srun_rows[] = {
    {"bcast", 0, "[PATH]", record, SLURM_OPT_BCAST, "copy the program to the nodes, and run that",
     "SLURM_BCAST"},
    {"chdir", 'D', "FOLDER", record, SLURM_OPT_CHDIR, "working directory", "SLURM_WORKING_DIR"},
    {"chdir", .environment = "SLURM_REMOTE_CWD"},
    {"container", 0, "IMAGE", record, SLURM_OPT_CONTAINER, "run the tasks in Apptainer",
     "SRUN_CONTAINER"},
    {"cpu-bind", 0, "TYPE", record, SLURM_OPT_CPU_BIND,
     "[verbose,]none, threads, cores, sockets, ldoms, map_cpu:LIST, ...", "SLURM_CPU_BIND"},
    {"cpu_bind"},
    {"cpus-per-task", 'c', "N", record, SLURM_OPT_CPUS_PER_TASK, "CPUs for each task",
     "SRUN_CPUS_PER_TASK"},
    {"dependency", 'd', "LIST", record, SLURM_OPT_DEPENDENCY, "wait for jobs, as in afterok:12:13",
     "SLURM_DEPENDENCY"},
    {"disable-status", 'X', NULL, record, SLURM_OPT_DISABLE_STATUS,
     "pass the first Ctrl-C on to the tasks", "SLURM_DISABLE_STATUS"},
    {"epilog", 0, "PROGRAM", record, SLURM_OPT_EPILOG, "run here, after the step", "SLURM_EPILOG"},
    {"error", 'e', "WHERE", record, SLURM_OPT_ERROR, "like --output, for standard error",
     "SLURM_STDERRMODE"},
    {"exact", 0, NULL, record, SLURM_OPT_EXACT, "take only the CPUs that the tasks need",
     "SLURM_EXACT"},
    {"exclusive", 0, "[user|mcs]", record, SLURM_OPT_EXCLUSIVE,
     "take whole nodes; in a job, the same as --exact", "SLURM_EXCLUSIVE"},
    {"export", 0, "LIST", record, SLURM_OPT_EXPORT, "variables to pass: ALL, NONE, A,B=1",
     "SLURM_EXPORT_ENV"},
    {"export", .environment = "SRUN_EXPORT_ENV"},
    {"external-launcher", 0, NULL, record, SLURM_OPT_EXTERNAL_LAUNCHER,
     "start an MPI launcher's daemons, beside any other step", "SLURM_EXTERNAL_LAUNCHER"},
    {"het-group", 0, "LIST", record, SLURM_OPT_HET_GROUP,
     "run in these components of a heterogeneous job, as in 0,2-3"},
    {"pack-group"},
    {"immediate", 'I', "[SECONDS]", record, SLURM_OPT_IMMEDIATE,
     "give up if it cannot start by then", "SLURM_IMMEDIATE"},
    {"input", 'i', "WHERE", record, SLURM_OPT_INPUT, "all, none, a task, or a file's pattern",
     "SLURM_STDINMODE"},
    {"jobid", 0, "JOB", record, SLURM_OPT_JOB_ID, "run as a step of that job",
     DIALECT_JOB_VARIABLE},
    {"jobid", .environment = "SLURM_JOBID"},
    {"jobid", .environment = "SLURM_JOB_ID"},
    {"kill-on-bad-exit", 'K', "[0|1]", record, SLURM_OPT_KILL_ON_BAD_EXIT,
     "end all tasks if one fails", "SLURM_KILL_BAD_EXIT"},
    {"label", 'l', NULL, record, SLURM_OPT_LABEL, "put the task's number before each line",
     "SLURM_LABELIO"},
    {"mpi", 0, "TYPE", record, SLURM_OPT_MPI, "offer only pmi2, pmix or none; or list them",
     "SLURM_MPI_TYPE"},
    {"multi-prog", 0, NULL, record, SLURM_OPT_MULTI_PROG,
     "COMMAND is a file that gives each task's program"},
    {"nodes", 'N', "MIN[-MAX]", record, SLURM_OPT_NODES, "number of nodes", "SLURM_NNODES"},
    {"nodes", .environment = "SLURM_JOB_NUM_NODES"},
    {"ntasks", 'n', "N", record, SLURM_OPT_NTASKS, "number of tasks", "SLURM_NPROCS"},
    {"ntasks", .environment = "SLURM_NTASKS"},
    {"ntasks-per-gpu", 0, "N", record, SLURM_OPT_NTASKS_PER_GPU, "tasks for each GPU",
     "SLURM_NTASKS_PER_GPU"},
    {"ntasks-per-node", 0, "N", record, SLURM_OPT_NTASKS_PER_NODE, "tasks on each node",
     "SLURM_NTASKS_PER_NODE"},
    {"tasks-per-node"},
    {"output", 'o', "WHERE", record, SLURM_OPT_OUTPUT, "all, none, a task, or a file's pattern",
     "SLURM_STDOUTMODE"},
    {"overcommit", 'O', NULL, record, SLURM_OPT_OVERCOMMIT, "allow more tasks than CPUs",
     "SLURM_OVERCOMMIT"},
    {"overlap", 0, NULL, record, SLURM_OPT_OVERLAP, "share the job's resources with other steps",
     "SLURM_OVERLAP"},
    {"preserve-env", 'E', NULL, record, SLURM_OPT_PRESERVE_ENV,
     "leave SLURM_NNODES and SLURM_NTASKS as they are"},
    {"prolog", 0, "PROGRAM", record, SLURM_OPT_PROLOG, "run here, before the step", "SLURM_PROLOG"},
    {"pty", 0, NULL, record, SLURM_OPT_PTY, "give task 0 a terminal"},
    {"quit-on-interrupt", 0, NULL, record, SLURM_OPT_QUIT_ON_INTERRUPT,
     "end the step at the first Ctrl-C"},
    {"relative", 'r', "N", record, SLURM_OPT_RELATIVE,
     "start from the job's node N, counted from 0"},
    {"task-epilog", 0, "PROGRAM", record, SLURM_OPT_TASK_EPILOG, "run after each task",
     "SLURM_TASK_EPILOG"},
    {"task-prolog", 0, "PROGRAM", record, SLURM_OPT_TASK_PROLOG, "run before each task",
     "SLURM_TASK_PROLOG"},
    {"tres-per-task", 0, "LIST", slurm_record_per_task, 0, "for each task, as in cpu=4,gres/gpu=1",
     "SRUN_TRES_PER_TASK"},
    {"unbuffered", 'u', NULL, record, SLURM_OPT_UNBUFFERED, "have the tasks write output at once",
     "SLURM_UNBUFFEREDIO"},
    {"wait", 'W', "SECONDS", record, SLURM_OPT_WAIT_FOR_TASKS,
     "end all tasks that long after the first exits", "SLURM_WAIT"},
    {"whole", 0, NULL, record, SLURM_OPT_WHOLE, "take all that the job has on the step's nodes",
     "SLURM_WHOLE"},
    {"x11", 0, "[all|first|last]", record, SLURM_OPT_X11,
     "forward your display to the step's nodes", "SRUN_X11"},

    IGNORED("accel-bind", 0, "TYPE", "--gpu-bind binds tasks to GPUs", NULL),
    IGNORED("bcast-exclude", 0, "PATHS", "no libraries are sent", "SLURM_BCAST_EXCLUDE"),
    IGNORED("compress", 0, "[TYPE]", "the program is sent as it is", "SLURM_COMPRESS"),
    IGNORED("msg-timeout", 0, "SECONDS", "a step waits for as long as its nodes are up", NULL),
    IGNORED("slurmd-debug", 0, "LEVEL", "nodes write only to their own logs", NULL),
    IGNORED("threads", 'T', "N", "tasks are started through a tree, with no threads", NULL),

    REFUSED("send-libs", 0, "[yes|no]", "send each library with sbcast", "SLURM_SEND_LIBS"),
    REFUSED("wait-for-children", 0, NULL, "a task ends with its first process; have that wait",
            NULL),
    REFUSED("no-allocate", 'Z', NULL, "tasks run only inside a job", NULL),
};

static const struct option_spec salloc_rows[] = {
    {"bell", 0, NULL, record, SLURM_OPT_BELL, "ring when the job is granted", "SALLOC_BELL"},
    {"no-bell", 0, NULL, record, SLURM_OPT_BELL, "never ring", "SALLOC_NO_BELL"},
    {"container", 0, "IMAGE", record, SLURM_OPT_CONTAINER, "run the job's steps in Apptainer",
     "SALLOC_CONTAINER"},
    {"immediate", 'I', "[SECONDS]", record, SLURM_OPT_IMMEDIATE,
     "give up if it cannot start by then", "SALLOC_IMMEDIATE"},
    {"kill-command", 'K', "[SIGNAL]", record, SLURM_OPT_KILL_COMMAND,
     "signal the command if the job is revoked", "SALLOC_KILL_CMD"},
    {"no-shell", 0, NULL, record, SLURM_OPT_NO_SHELL, "run nothing, and leave the job to scancel"},
    {"wait-all-nodes", 0, "0|1", NULL, 0, "either way, it starts only when all its nodes are up",
     "SALLOC_WAIT_ALL_NODES"},
    {"x11", 0, "[all|first|last]", record, SLURM_OPT_X11,
     "forward your display to the job's steps"},

    IGNORED("get-user-env", 0, "[MODE]", "the command has the present environment", NULL),
};

static char *const not_of_salloc[] = {"error",  "export",    "input",    "open-mode",
                                      "output", "propagate", "test-only"};

struct joiner {
    enum slurm_command command;
    struct option_table own;
    struct arena *arena;
    struct option_spec *rows;
    size_t count;
};

static bool is_left_out(const struct joiner *joiner, const char *name)
{
    if (joiner->command == SLURM_SBATCH)
        return false;
    for (size_t i = 0; i < joiner->own.count; i++)
        if (*name == *joiner->own.options[i].name && strcmp(name, joiner->own.options[i].name) == 0)
            return true;
    return joiner->command == SLURM_SALLOC &&
           strings_contain(not_of_salloc, COUNT_OF(not_of_salloc), name);
}

static void add_shared(struct joiner *joiner, const struct option_table *shared)
{
    const char *prefix = joiner->command == SLURM_SRUN ? "SLURM_" : "SALLOC_";
    bool left_out = false;
    for (size_t i = 0; i < shared->count; i++) {
        struct option_spec row = shared->options[i];
        if (row.help)
            left_out = is_left_out(joiner, row.name);
        if (left_out)
            continue;
        if (joiner->command != SLURM_SBATCH && row.environment &&
            text_starts_with(row.environment, BATCH_PREFIX))
            row.environment =
                arena_printf(joiner->arena, "%s%s", prefix, row.environment + strlen(BATCH_PREFIX));
        joiner->rows[joiner->count++] = row;
    }
}

struct option_table slurm_command_table(enum slurm_command command, const struct option_table *last,
                                        struct arena *arena)
{
    const struct option_table tables[] = {
        [SLURM_SBATCH] = slurm_batch_rows,
        [SLURM_SRUN] = {srun_rows, COUNT_OF(srun_rows)},
        [SLURM_SALLOC] = {salloc_rows, COUNT_OF(salloc_rows)},
    };
    struct joiner joiner = {command, tables[command], arena};
    size_t most = slurm_job_rows.count + joiner.own.count + last->count;
    joiner.rows = arena_alloc(arena, most * sizeof *joiner.rows);
    add_shared(&joiner, &slurm_job_rows);
    for (size_t i = 0; i < joiner.own.count; i++)
        joiner.rows[joiner.count++] = joiner.own.options[i];
    add_shared(&joiner, last);
    return (struct option_table){joiner.rows, joiner.count, .stops_at_operand = true};
}
