#include "dialect/slurm/option_rows.h"

#include "dialect/dialect.h"
#include "dialect/slurm/command_options.h"

enum {
    ALL = 0,
    SBATCH = 1 << SLURM_SBATCH,
    SRUN = 1 << SLURM_SRUN,
    SALLOC = 1 << SLURM_SALLOC,
};

#define ANY SLURM_OF_ANY
#define ONCE SLURM_OF_ANY_ONCE
#define EACH SLURM_OF_COMPONENT

/* clang-format off */
#define MESSAGE(type) \
    _Generic((type *)NULL, Submit *: SLURM_IN_SUBMIT, JobRequest *: SLURM_IN_JOB, \
             Batch *: SLURM_IN_BATCH, Resources *: SLURM_IN_RESOURCES, Chunk *: SLURM_IN_CHUNK, \
             StepRequest *: SLURM_IN_STEP, Plan *: SLURM_IN_PLAN)

/* The meanings. The last four do not compile for a member of another type. */
#define BY(translate) {translate}
#define INTO(translate, type, member) {translate, MESSAGE(type), offsetof(type, member)}
#define TYPED(type, member, wanted, translate) \
    INTO(_Generic(((type *)NULL)->member, wanted: (translate)), type, member) /* NOLINT */
#define FLAG(type, member) TYPED(type, member, protobuf_c_boolean, slurm_set_flag)
#define TEXT(type, member) TYPED(type, member, char *, slurm_set_text)
#define COUNT(type, member) TYPED(type, member, uint32_t, slurm_set_count)
#define SIZE(type, member) TYPED(type, member, uint64_t, slurm_set_size)

#define IGNORED(only, name, letter, value, why, variable) \
    {only, {name, letter, value, NULL, 0, why, variable, OPTION_IGNORED}}
#define REFUSED(only, name, letter, value, why, variable) \
    {only, {name, letter, value, NULL, 0, why, variable, OPTION_REFUSED}}
/* clang-format on */

const struct slurm_option_row slurm_option_rows[SLURM_OPT_COUNT] = {
#define OPTION(key, ...) {__VA_ARGS__},
#include "dialect/slurm/job_option_table.h"
#undef OPTION
};

static const char no_spare_cores[] = "no cores are set aside for the system";
static const char no_burst_buffer[] = "there is no burst buffer";
static const char no_power[] = "power and clock speeds are left as they are";
static const char no_profiles[] = "usage is counted by the kernel, and is not sampled";
static const char no_blocks[] = "nodes are grouped by their switches; see --switches";
static const char no_pyxis[] = "it belongs to Pyxis; --container runs an image in Apptainer";
static const char no_reboots[] = "nodes are never rebooted for a job";
static const char no_switching[] = "a job runs as the user who submits it";

static const char per_task[] = "for each task, as in cpu=4,gres/gpu=1";

const struct slurm_other_row slurm_other_rows[] = {
    {ALL,
     {"nodefile", 'F', "FILE", slurm_record, SLURM_OPT_NODELIST, "like --nodelist, from a file"}},
    {SBATCH,
     {"no-requeue", 0, NULL, slurm_record, SLURM_OPT_REQUEUE, "never restart it",
      "SBATCH_NO_REQUEUE"}},
    {SALLOC, {"no-bell", 0, NULL, slurm_record, SLURM_OPT_BELL, "never ring", "SALLOC_NO_BELL"}},
    {SBATCH | SALLOC,
     {"tres-per-task", 0, "LIST", slurm_record_per_task, 0, per_task, "SBATCH_TRES_PER_TASK"}},
    {SRUN, {"tres-per-task", 0, "LIST", slurm_record_per_task, 0, per_task, "SRUN_TRES_PER_TASK"}},
    {ALL,
     {"tres-bind", 0, "gres/gpu:TYPE", slurm_record_binding, 0, "the same as --gpu-bind=TYPE",
      "SBATCH_TRES_BIND"}},
    {SBATCH | SALLOC,
     {"wait-all-nodes", 0, "0|1", NULL, 0, "either way, it starts only when all its nodes are up",
      "SBATCH_WAIT_ALL_NODES"}},

    IGNORED(ALL, "acctg-freq", 0, "LIST", no_profiles, "SBATCH_ACCTG_FREQ"),
    IGNORED(ALL, "cluster-constraint", 0, "LIST", "there is only one cluster", NULL),
    IGNORED(ALL, "core-spec", 'S', "N", no_spare_cores, "SBATCH_CORE_SPEC"),
    IGNORED(ALL, "cpu-freq", 0, "RANGE", no_power, NULL),
    IGNORED(ALL, "delay-boot", 0, "TIME", no_reboots, "SBATCH_DELAY_BOOT"),
    IGNORED(ALL, "gpu-freq", 0, "LIST", no_power, "SBATCH_GPU_FREQ"),
    IGNORED(ALL, "gres-flags", 0, "TYPE", "a job gets cores near its GPUs whenever they are free",
            "SBATCH_GRES_FLAGS"),
    IGNORED(ALL, "mcs-label", 0, "LABEL", "there are no security categories", NULL),
    IGNORED(ALL, "network", 0, "TYPE", "networks are not managed", "SBATCH_NETWORK"),
    IGNORED(ALL, "no-kill", 'k', "[off]",
            "a job that loses a node is stopped, and requeued if it may be", "SBATCH_NO_KILL"),
    IGNORED(ALL, "oversubscribe", 's', NULL, "jobs never share a CPU", NULL),
    IGNORED(ALL, "power", 0, "FLAGS", no_power, "SBATCH_POWER"),
    IGNORED(ALL, "profile", 0, "LIST", no_profiles, "SBATCH_PROFILE"),
    IGNORED(ALL, "resv-ports", 0, "[N]", "no ports are reserved", "SBATCH_RESV_PORTS"),
    IGNORED(ALL, "segment", 0, "N", no_blocks, "SBATCH_SEGMENT_SIZE"),
    IGNORED(ALL, "consolidate-segments", 0, NULL, no_blocks, NULL),
    IGNORED(ALL, "spread-segments", 0, NULL, no_blocks, NULL),
    IGNORED(ALL, "stepmgr", 0, NULL, "the controller manages every job's steps", NULL),
    IGNORED(ALL, "oom-kill-step", 0, "[0|1]",
            "only the largest process is killed; with srun -K the other tasks end too", NULL),
    IGNORED(ALL, "thread-spec", 0, "N", no_spare_cores, "SBATCH_THREAD_SPEC"),
    IGNORED(SRUN, "accel-bind", 0, "TYPE", "--gpu-bind binds tasks to GPUs", NULL),
    IGNORED(SRUN, "bcast-exclude", 0, "PATHS", "no libraries are sent", "SLURM_BCAST_EXCLUDE"),
    IGNORED(SRUN, "compress", 0, "[TYPE]", "the program is sent as it is", "SLURM_COMPRESS"),
    IGNORED(SRUN, "msg-timeout", 0, "SECONDS", "a step waits for as long as its nodes are up",
            NULL),
    IGNORED(SRUN, "slurmd-debug", 0, "LEVEL", "nodes write only to their own logs", NULL),
    IGNORED(SRUN, "threads", 'T', "N", "tasks are started through a tree, with no threads", NULL),
    IGNORED(SALLOC, "get-user-env", 0, "[MODE]", "the command has the present environment", NULL),

    REFUSED(ALL, "bb", 0, "SPEC", no_burst_buffer, "SBATCH_BURST_BUFFER"),
    REFUSED(ALL, "bbf", 0, "FILE", no_burst_buffer, NULL),
    REFUSED(ALL, "container-id", 0, "NAME", "containers are run by Apptainer, and have no id",
            NULL),
    REFUSED(ALL, "container-image", 0, "IMAGE", no_pyxis, NULL),
    REFUSED(ALL, "container-mounts", 0, "LIST", no_pyxis, NULL),
    REFUSED(ALL, "container-workdir", 0, "FOLDER", no_pyxis, NULL),
    REFUSED(ALL, "container-entrypoint", 0, NULL, no_pyxis, NULL),
    REFUSED(ALL, "container-name", 0, "NAME", no_pyxis, NULL),
    REFUSED(ALL, "container-env", 0, "LIST", no_pyxis, NULL),
    REFUSED(ALL, "container-mount-home", 0, NULL, no_pyxis, NULL),
    REFUSED(ALL, "resources", 0, "LIST", "a site's counted resources are its --licenses", NULL),
    REFUSED(ALL, "gid", 0, "GROUP", no_switching, NULL),
    REFUSED(ALL, "reboot", 0, NULL, no_reboots, NULL),
    REFUSED(ALL, "uid", 0, "USER", no_switching, NULL),
    REFUSED(SBATCH, "batch", 0, "FEATURES", "the script runs on the job's first node",
            "SBATCH_BATCH"),
    REFUSED(SRUN, "send-libs", 0, "[yes|no]", "send each library with sbcast", "SLURM_SEND_LIBS"),
    REFUSED(SRUN, "wait-for-children", 0, NULL,
            "a task ends with its first process; have that wait", NULL),
    REFUSED(SRUN, "no-allocate", 'Z', NULL, "tasks run only inside a job", NULL),
};

const size_t slurm_other_row_count = COUNT_OF(slurm_other_rows);
