/* job_options.h - the options that describe a job, gathered from all the places that give them.
 *
 * Reading only records each option's text and where it came from, so the places may be read in
 * any order. request.h gives the values their meaning. All text is borrowed, or in the arena.
 */
#ifndef DIALECT_SLURM_JOB_OPTIONS_H
#define DIALECT_SLURM_JOB_OPTIONS_H

#include "base/arena.h"
#include "base/options.h"

/* A later layer overrides an earlier one. Within a layer, the last mention counts. */
enum slurm_layer {
    SLURM_NOT_GIVEN,
    SLURM_FROM_SCRIPT,
    SLURM_FROM_ENVIRONMENT,
    SLURM_FROM_COMMAND_LINE,
};

enum slurm_option {
    SLURM_OPT_ACCOUNT,
    SLURM_OPT_QOS,
    SLURM_OPT_ARRAY,
    SLURM_OPT_STAGE_IN,
    SLURM_OPT_STAGE_OUT,
    SLURM_OPT_BEGIN,
    SLURM_OPT_CHDIR,
    SLURM_OPT_COMMENT,
    SLURM_OPT_CONSTRAINT,
    SLURM_OPT_CONTAINER,
    SLURM_OPT_CONTIGUOUS,
    SLURM_OPT_CPUS_PER_GPU,
    SLURM_OPT_CPUS_PER_TASK,
    SLURM_OPT_DEADLINE,
    SLURM_OPT_DEPENDENCY,
    SLURM_OPT_DISTRIBUTION,
    SLURM_OPT_ERROR,
    SLURM_OPT_EXCLUDE,
    SLURM_OPT_EXCLUSIVE,
    SLURM_OPT_EXPORT,
    SLURM_OPT_EXPORT_FILE,
    SLURM_OPT_FILESYSTEM,
    SLURM_OPT_GPU_BIND,
    SLURM_OPT_GPUS,
    SLURM_OPT_GPUS_PER_NODE,
    SLURM_OPT_GPUS_PER_TASK,
    SLURM_OPT_GRES,
    SLURM_OPT_HINT,
    SLURM_OPT_HOLD,
    SLURM_OPT_IGNORE_PBS,
    SLURM_OPT_INPUT,
    SLURM_OPT_JOB_NAME,
    SLURM_OPT_KILL_ON_INVALID_DEP,
    SLURM_OPT_LICENSES,
    SLURM_OPT_MAIL_TYPE,
    SLURM_OPT_MAIL_USER,
    SLURM_OPT_MEM,
    SLURM_OPT_MEM_PER_CPU,
    SLURM_OPT_MEM_PER_GPU,
    SLURM_OPT_MINCPUS,
    SLURM_OPT_NICE,
    SLURM_OPT_NODELIST, /* or --nodefile */
    SLURM_OPT_NODES,
    SLURM_OPT_NTASKS,
    SLURM_OPT_NTASKS_PER_GPU,
    SLURM_OPT_NTASKS_PER_NODE,
    SLURM_OPT_OPEN_MODE,
    SLURM_OPT_OUTPUT,
    SLURM_OPT_PARSABLE,
    SLURM_OPT_PARTITION,
    SLURM_OPT_PREFER,
    SLURM_OPT_PRIORITY,
    SLURM_OPT_PROPAGATE,
    SLURM_OPT_QUIET,
    SLURM_OPT_REQUEUE, /* or --no-requeue */
    SLURM_OPT_RESERVATION,
    SLURM_OPT_SIGNAL,
    SLURM_OPT_SPREAD_JOB,
    SLURM_OPT_STACK,
    SLURM_OPT_SWITCHES,
    SLURM_OPT_TEST_ONLY,
    SLURM_OPT_THREADS_PER_CORE,
    SLURM_OPT_TIME,
    SLURM_OPT_TMP,
    SLURM_OPT_USE_MIN_NODES,
    SLURM_OPT_VERBOSE,
    SLURM_OPT_WAIT,
    SLURM_OPT_WAIT4SWITCH,
    SLURM_OPT_WCKEY,
    SLURM_OPT_WRAP,
    SLURM_OPT_EXTRA,
    SLURM_OPT_GET_USER_ENV,
    SLURM_OPT_MEM_BIND,
    SLURM_OPT_OVERCOMMIT,
    SLURM_OPT_TIME_MIN,
    SLURM_OPT_CORES_PER_SOCKET,
    SLURM_OPT_GPUS_PER_SOCKET,
    SLURM_OPT_NODE_LAYOUT,
    SLURM_OPT_NTASKS_PER_CORE,
    SLURM_OPT_NTASKS_PER_SOCKET,
    SLURM_OPT_SOCKETS_PER_NODE,

    /* Those of srun and salloc. */
    SLURM_OPT_BCAST,
    SLURM_OPT_BELL,
    SLURM_OPT_CPU_BIND,
    SLURM_OPT_DISABLE_STATUS,
    SLURM_OPT_EPILOG,
    SLURM_OPT_EXACT,
    SLURM_OPT_EXTERNAL_LAUNCHER,
    SLURM_OPT_HET_GROUP,
    SLURM_OPT_IMMEDIATE,
    SLURM_OPT_JOB_ID,
    SLURM_OPT_KILL_COMMAND,
    SLURM_OPT_KILL_ON_BAD_EXIT,
    SLURM_OPT_LABEL,
    SLURM_OPT_MPI,
    SLURM_OPT_MULTI_PROG,
    SLURM_OPT_NO_SHELL,
    SLURM_OPT_OVERLAP,
    SLURM_OPT_PRESERVE_ENV,
    SLURM_OPT_PROLOG,
    SLURM_OPT_PTY,
    SLURM_OPT_X11,
    SLURM_OPT_QUIT_ON_INTERRUPT,
    SLURM_OPT_RELATIVE,
    SLURM_OPT_TASK_EPILOG,
    SLURM_OPT_TASK_PROLOG,
    SLURM_OPT_UNBUFFERED,
    SLURM_OPT_WAIT_FOR_TASKS,
    SLURM_OPT_WHOLE,
    SLURM_OPT_COUNT,
};

struct slurm_setting {
    enum slurm_layer layer;
    const struct option_spec *option;
    const char *value;  /* NULL if it was given without one */
    const char *origin; /* "job.sh:3" or a variable's name; NULL on the command line */
};

/* A command's settings must start with this, since the rows below take them for it. */
struct slurm_job_options {
    struct arena *arena;
    enum slurm_layer layer; /* the one being read */
    const char *line;       /* "job.sh:3", while a script is being read */
    struct slurm_setting settings[SLURM_OPT_COUNT];
    char **notices; /* for the command to show */
    size_t notice_count;

    /* Of a heterogeneous job; see components.h. */
    struct slurm_setting **components;
    size_t component_count;
    size_t component; /* the one that `settings` are of */
};

/* The options of every command that asks for resources, and those of sbatch alone. */
extern const struct option_table slurm_job_rows;
extern const struct option_table slurm_batch_rows;

/* The value, or NULL if there is none. */
const char *slurm_option_value(const struct slurm_job_options *options, enum slurm_option option);
bool slurm_option_given(const struct slurm_job_options *options, enum slurm_option option);

void slurm_add_notice(struct slurm_job_options *options, const char *format, ...) PRINTF_LIKE(2, 3);

/* Adds a notice for each word such as "-mem=4G", which is read as -m with the value "em=4G". */
void slurm_notice_single_dashes(struct slurm_job_options *options, const struct option_table *table,
                                char *const *words, size_t count);

#endif
