#include "dialect/slurm/job_options.h"

#include <string.h>

#include "base/buf.h"
#include "base/strlist.h"
#include "base/text.h"
#include "dialect/slurm/rows.h"

#define GPU_TRES "gres/gpu:"

/* For a list that every mention adds to, in the order of the layers. */
static enum err_code record_more(void *settings, const struct option_spec *option,
                                 const char *value, struct err *err)
{
    struct slurm_job_options *options = settings;
    struct slurm_setting *setting = &options->settings[option->field];
    if (setting->layer > options->layer) {
        setting->value = arena_printf(options->arena, "%s,%s", value, setting->value);
        return ERR_NONE;
    }
    if (setting->layer)
        value = arena_printf(options->arena, "%s,%s", setting->value, value);
    return record(settings, option, value, err);
}

/* Records the value as if the option that has the setting had been given. */
static enum err_code record_as(struct slurm_job_options *options, const struct option_spec *typed,
                               enum slurm_option setting, const char *value, struct err *err)
{
    struct option_spec *option = arena_copy(options->arena, typed, sizeof *typed);
    option->field = setting;
    return record(options, option, value, err);
}

/* "cpu=4,gres/gpu:a100=1", or with colons before the counts. */
enum err_code slurm_record_per_task(void *settings, const struct option_spec *option,
                                    const char *value, struct err *err)
{
    struct slurm_job_options *options = settings;
    AUTO_STRLIST struct strlist items = {0};
    AUTO_BUF struct buf gpus = {0};
    strlist_split(&items, value, ",");
    for (size_t i = 0; i < items.count; i++) {
        char *item = arena_strdup(options->arena, items.items[i]);
        char *amount = strchrnul(item, '=');
        if (*amount)
            *amount = ':';
        if (text_starts_with(item, "cpu:"))
            TRY(record_as(options, option, SLURM_OPT_CPUS_PER_TASK, item + strlen("cpu:"), err));
        else if (text_starts_with(item, GPU_TRES) || text_starts_with(item, "gres:gpu:"))
            buf_printf(&gpus, "%s%s", gpus.len ? "," : "", item + strlen(GPU_TRES));
        else
            return err_set(err, ERR_UNSUPPORTED,
                           "--tres-per-task=%.60s is not supported: it takes cpu=N and gres/gpu=N",
                           items.items[i]);
    }
    if (!gpus.len)
        return ERR_NONE;
    return record_as(options, option, SLURM_OPT_GPUS_PER_TASK,
                     arena_strdup(options->arena, gpus.data), err);
}

static enum err_code record_binding(void *settings, const struct option_spec *option,
                                    const char *value, struct err *err)
{
    if (!text_starts_with(value, GPU_TRES))
        return err_set(err, ERR_UNSUPPORTED,
                       "--tres-bind=%.60s is not supported: it takes " GPU_TRES "TYPE", value);
    return record_as(settings, option, SLURM_OPT_GPU_BIND, value + strlen(GPU_TRES), err);
}

static const char no_spare_cores[] = "no cores are set aside for the system";
static const char no_burst_buffer[] = "there is no burst buffer";
static const char no_power[] = "power and clock speeds are left as they are";
static const char no_profiles[] = "usage is counted by the kernel, and is not sampled";
static const char no_blocks[] = "nodes are grouped by their switches; see --switches";
static const char no_pyxis[] = "it belongs to Pyxis; --container runs an image in Apptainer";
static const char no_reboots[] = "nodes are never rebooted for a job";
static const char no_switching[] = "a job runs as the user who submits it";

static const struct option_spec job_rows[] = {
    {"account", 'A', "NAME", record, SLURM_OPT_ACCOUNT, "account to charge", "SBATCH_ACCOUNT"},
    {"qos", 'q', "NAME", record, SLURM_OPT_QOS, "quality of service", "SBATCH_QOS"},
    {"begin", 'b', "TIME", record, SLURM_OPT_BEGIN, "start no sooner: 16:00, now+1hour, ..."},
    {"chdir", 'D', "FOLDER", record, SLURM_OPT_CHDIR, "working directory"},
    {"comment", 0, "TEXT", record, SLURM_OPT_COMMENT, "comment to record"},
    {"constraint", 'C', "FEATURES", record, SLURM_OPT_CONSTRAINT,
     "node features: a&(b|c), [a|b], [a*2&b*4]", "SBATCH_CONSTRAINT"},
    {"container", 0, "IMAGE", record, SLURM_OPT_CONTAINER, "run the script in Apptainer",
     "SBATCH_CONTAINER"},
    {"contiguous", 0, NULL, record, SLURM_OPT_CONTIGUOUS, "take nodes that follow one another"},
    {"cpus-per-gpu", 0, "N", record, SLURM_OPT_CPUS_PER_GPU, "CPUs for each GPU",
     "SBATCH_CPUS_PER_GPU"},
    {"cpus-per-task", 'c', "N", record, SLURM_OPT_CPUS_PER_TASK, "CPUs for each task"},
    {"deadline", 0, "TIME", record, SLURM_OPT_DEADLINE, "give up if it cannot end by then"},
    {"dependency", 'd', "LIST", record, SLURM_OPT_DEPENDENCY, "wait for jobs, as in afterok:12:13"},
    {"distribution", 'm', "LAYOUT", record, SLURM_OPT_DISTRIBUTION,
     "srun's tasks on nodes: block, cyclic, plane=N, arbitrary", "SBATCH_DISTRIBUTION"},
    {"error", 'e', "PATTERN", record, SLURM_OPT_ERROR, "file for standard error", "SBATCH_ERROR"},
    {"exclude", 'x', "NODES", record, SLURM_OPT_EXCLUDE, "nodes to avoid"},
    {"exclusive", 0, "[user|mcs]", record, SLURM_OPT_EXCLUSIVE, "take whole nodes",
     "SBATCH_EXCLUSIVE"},
    {"export", 0, "LIST", record, SLURM_OPT_EXPORT, "variables to pass: ALL, NONE, A,B=1",
     "SBATCH_EXPORT"},
    {"gpu-bind", 0, "TYPE", record, SLURM_OPT_GPU_BIND,
     "GPUs of srun's tasks: closest, single:N, map_gpu:LIST, ...", "SBATCH_GPU_BIND"},
    {"gpus", 'G', "N", record, SLURM_OPT_GPUS, "GPUs in all", "SBATCH_GPUS"},
    {"gpus-per-node", 0, "N", record, SLURM_OPT_GPUS_PER_NODE, "GPUs on each node",
     "SBATCH_GPUS_PER_NODE"},
    {"gpus-per-task", 0, "N", record, SLURM_OPT_GPUS_PER_TASK, "GPUs for each task",
     "SBATCH_GPUS_PER_TASK"},
    {"gres", 0, "LIST", record, SLURM_OPT_GRES, "things on each node, as NAME[:TYPE][:N]",
     "SBATCH_GRES"},
    {"hint", 0, "TYPE", record, SLURM_OPT_HINT, "nomultithread: use one thread of each core",
     "SBATCH_HINT"},
    {"hint", .environment = "SLURM_HINT"},
    {"hold", 'H', NULL, record, SLURM_OPT_HOLD, "wait until released"},
    {"input", 'i', "PATTERN", record, SLURM_OPT_INPUT, "file for standard input", "SBATCH_INPUT"},
    {"job-name", 'J', "NAME", record, SLURM_OPT_JOB_NAME, "the job's name", "SBATCH_JOB_NAME"},
    {"filesystem", 0, "LIST", record, SLURM_OPT_FILESYSTEM,
     "file systems that its nodes must reach", "SBATCH_FILESYSTEM"},
    {"licenses", 'L', "LIST", record, SLURM_OPT_LICENSES, "licences to hold, as NAME[:N]"},
    {"mail-type", 0, "EVENTS", record_more, SLURM_OPT_MAIL_TYPE,
     "send mail on BEGIN, END, FAIL, ALL, ..."},
    {"mail-user", 0, "ADDRESS", record, SLURM_OPT_MAIL_USER, "who gets that mail, if not you"},
    {"mem", 0, "SIZE", record, SLURM_OPT_MEM, "memory on each node; 0 for all of it",
     "SBATCH_MEM_PER_NODE"},
    {"mem-per-cpu", 0, "SIZE", record, SLURM_OPT_MEM_PER_CPU, "memory for each CPU",
     "SBATCH_MEM_PER_CPU"},
    {"mem-per-gpu", 0, "SIZE", record, SLURM_OPT_MEM_PER_GPU, "memory for each GPU",
     "SBATCH_MEM_PER_GPU"},
    {"mincpus", 0, "N", record, SLURM_OPT_MINCPUS, "the fewest CPUs on each node"},
    {"nice", 0, "[N]", record, SLURM_OPT_NICE, "lower the priority by N, or by 100"},
    {"nodefile", 'F', "FILE", record, SLURM_OPT_NODELIST, "like --nodelist, from a file"},
    {"nodelist", 'w', "NODES", record, SLURM_OPT_NODELIST, "nodes that it must have"},
    {"nodes", 'N', "MIN[-MAX]", record, SLURM_OPT_NODES, "number of nodes"},
    {"ntasks", 'n', "N", record, SLURM_OPT_NTASKS, "number of tasks"},
    {"ntasks-per-gpu", 0, "N", record, SLURM_OPT_NTASKS_PER_GPU, "tasks for each GPU"},
    {"ntasks-per-node", 0, "N", record, SLURM_OPT_NTASKS_PER_NODE, "tasks on each node"},
    {"tasks-per-node"},
    {"open-mode", 0, "MODE", record, SLURM_OPT_OPEN_MODE, "append to the output, or truncate it",
     "SBATCH_OPEN_MODE"},
    {"output", 'o', "PATTERN", record, SLURM_OPT_OUTPUT, "file for standard output",
     "SBATCH_OUTPUT"},
    {"partition", 'p', "NAMES", record, SLURM_OPT_PARTITION, "partitions that it may run in",
     "SBATCH_PARTITION"},
    {"prefer", 0, "FEATURES", record, SLURM_OPT_PREFER, "features to try before --constraint"},
    {"priority", 0, "N", record, SLURM_OPT_PRIORITY, "fix the priority, or TOP (administrators)"},
    {"propagate", 0, "[LIMITS]", record, SLURM_OPT_PROPAGATE,
     "ulimits to pass: ALL, NONE, STACK,NOFILE"},
    {"quiet", 'Q', NULL, record, SLURM_OPT_QUIET, "print only warnings and errors"},
    {"signal", 0, "SIGNAL[@SECONDS]", record, SLURM_OPT_SIGNAL,
     "warn before the time limit; B:SIGNAL warns the script", "SBATCH_SIGNAL"},
    {"spread-job", 0, NULL, record, SLURM_OPT_SPREAD_JOB, "use as many nodes as possible",
     "SBATCH_SPREAD_JOB"},
    {"stack", 0, "NAME", record, SLURM_OPT_STACK, "one of the site's software stacks",
     "SBATCH_STACK"},
    {"switches", 0, "N[@TIME]", record, SLURM_OPT_SWITCHES,
     "hold out for at most N islands, for up to TIME", "SBATCH_REQ_SWITCH"},
    {"island-wait", 0, "TIME", record, SLURM_OPT_WAIT4SWITCH, "that TIME, by itself",
     "SBATCH_WAIT4SWITCH"},
    {"test-only", 0, NULL, record, SLURM_OPT_TEST_ONLY, "say when it would start; submit nothing"},
    {"threads-per-core", 0, "N", record, SLURM_OPT_THREADS_PER_CORE,
     "1: use one thread of each core", "SBATCH_THREADS_PER_CORE"},
    {"time", 't', "TIME", record, SLURM_OPT_TIME, "time limit: minutes, H:M:S or D-H:M:S",
     "SBATCH_TIMELIMIT"},
    {"tmp", 0, "SIZE", record, SLURM_OPT_TMP, "temporary disk space on each node"},
    {"use-min-nodes", 0, NULL, record, SLURM_OPT_USE_MIN_NODES, "take the fewest nodes of a range",
     "SBATCH_USE_MIN_NODES"},
    {"verbose", 'v', NULL, record, SLURM_OPT_VERBOSE, "list the options in force, and their source",
     "SBATCH_DEBUG"},
    {"reservation", 0, "NAME", record, SLURM_OPT_RESERVATION, "run in this reservation",
     "SBATCH_RESERVATION"},
    {"res"},
    {"wckey", 0, "KEY", record, SLURM_OPT_WCKEY, "workload key to record", "SBATCH_WCKEY"},
    {"extra", 0, "TEXT", record, SLURM_OPT_EXTRA, "a second comment to record"},
    {"time-min", 0, "TIME", record, SLURM_OPT_TIME_MIN,
     "a time limit that is not allowed may be cut to this"},
    {"sockets-per-node", 0, "N", record, SLURM_OPT_SOCKETS_PER_NODE,
     "use nodes with N sockets or more, and CPUs on N of them"},
    {"cores-per-socket", 0, "N", record, SLURM_OPT_CORES_PER_SOCKET,
     "use nodes with N cores or more on each socket"},
    {"extra-node-info", 'B', "S[:C[:T]]", record, SLURM_OPT_NODE_LAYOUT,
     "sockets, cores and threads at once; * for any"},
    {"ntasks-per-socket", 0, "N", record, SLURM_OPT_NTASKS_PER_SOCKET,
     "the most tasks on each socket"},
    {"ntasks-per-core", 0, "N", record, SLURM_OPT_NTASKS_PER_CORE, "the most tasks on each core"},
    {"gpus-per-socket", 0, "N", record, SLURM_OPT_GPUS_PER_SOCKET,
     "GPUs on each node for each of --sockets-per-node"},
    {"overcommit", 'O', NULL, record, SLURM_OPT_OVERCOMMIT, "a node's tasks share the CPUs of one",
     "SBATCH_OVERCOMMIT"},
    {"mem-bind", 0, "TYPE", record, SLURM_OPT_MEM_BIND,
     "memory of srun's tasks: [verbose,][prefer,]local, rank, map_mem:LIST, ...",
     "SBATCH_MEM_BIND"},
    {"mem_bind"},
    {"tres-per-task", 0, "LIST", slurm_record_per_task, 0, "for each task, as in cpu=4,gres/gpu=1",
     "SBATCH_TRES_PER_TASK"},
    {"tres-bind", 0, "gres/gpu:TYPE", record_binding, 0, "the same as --gpu-bind=TYPE",
     "SBATCH_TRES_BIND"},

    IGNORED("acctg-freq", 0, "LIST", no_profiles, "SBATCH_ACCTG_FREQ"),
    IGNORED("cluster-constraint", 0, "LIST", "there is only one cluster", NULL),
    IGNORED("core-spec", 'S', "N", no_spare_cores, "SBATCH_CORE_SPEC"),
    IGNORED("cpu-freq", 0, "RANGE", no_power, NULL),
    IGNORED("delay-boot", 0, "TIME", no_reboots, "SBATCH_DELAY_BOOT"),
    IGNORED("gpu-freq", 0, "LIST", no_power, "SBATCH_GPU_FREQ"),
    IGNORED("gres-flags", 0, "TYPE", "a job gets cores near its GPUs whenever they are free",
            "SBATCH_GRES_FLAGS"),
    IGNORED("mcs-label", 0, "LABEL", "there are no security categories", NULL),
    IGNORED("network", 0, "TYPE", "networks are not managed", "SBATCH_NETWORK"),
    IGNORED("no-kill", 'k', "[off]",
            "a job that loses a node is stopped, and requeued if it may be", "SBATCH_NO_KILL"),
    IGNORED("oversubscribe", 's', NULL, "jobs never share a CPU", NULL),
    IGNORED("power", 0, "FLAGS", no_power, "SBATCH_POWER"),
    IGNORED("profile", 0, "LIST", no_profiles, "SBATCH_PROFILE"),
    IGNORED("resv-ports", 0, "[N]", "no ports are reserved", "SBATCH_RESV_PORTS"),
    IGNORED("segment", 0, "N", no_blocks, "SBATCH_SEGMENT_SIZE"),
    IGNORED("consolidate-segments", 0, NULL, no_blocks, NULL),
    IGNORED("spread-segments", 0, NULL, no_blocks, NULL),
    IGNORED("stepmgr", 0, NULL, "the controller manages every job's steps", NULL),
    IGNORED("oom-kill-step", 0, "[0|1]",
            "only the largest process is killed; with srun -K the other tasks end too", NULL),
    IGNORED("thread-spec", 0, "N", no_spare_cores, "SBATCH_THREAD_SPEC"),

    REFUSED("bb", 0, "SPEC", no_burst_buffer, "SBATCH_BURST_BUFFER"),
    REFUSED("bbf", 0, "FILE", no_burst_buffer, NULL),
    REFUSED("container-id", 0, "NAME", "containers are run by Apptainer, and have no id", NULL),
    REFUSED("container-image", 0, "IMAGE", no_pyxis, NULL),
    REFUSED("container-mounts", 0, "LIST", no_pyxis, NULL),
    REFUSED("container-workdir", 0, "FOLDER", no_pyxis, NULL),
    REFUSED("container-entrypoint", 0, NULL, no_pyxis, NULL),
    REFUSED("container-name", 0, "NAME", no_pyxis, NULL),
    REFUSED("container-env", 0, "LIST", no_pyxis, NULL),
    REFUSED("container-mount-home", 0, NULL, no_pyxis, NULL),
    REFUSED("resources", 0, "LIST", "a site's counted resources are its --licenses", NULL),
    REFUSED("gid", 0, "GROUP", no_switching, NULL),
    REFUSED("reboot", 0, NULL, no_reboots, NULL),
    REFUSED("uid", 0, "USER", no_switching, NULL),
};

static const struct option_spec batch_rows[] = {
    {"array", 'a', "TASKS", record, SLURM_OPT_ARRAY, "a job array, as in 1-99:2%10",
     "SBATCH_ARRAY_INX"},
    {"export-file", 0, "FILE|FD", record, SLURM_OPT_EXPORT_FILE,
     "the environment, as NAME=value ended by NULs"},
    {"ignore-pbs", 0, NULL, record, SLURM_OPT_IGNORE_PBS,
     "neither read nor mention other schedulers' lines", "SBATCH_IGNORE_PBS"},
    {"kill-on-invalid-dep", 0, "yes|no", record, SLURM_OPT_KILL_ON_INVALID_DEP,
     "cancel it if a dependency fails"},
    {"requeue", 0, "[expedite]", record, SLURM_OPT_REQUEUE, "it may be restarted (the default)",
     "SBATCH_REQUEUE"},
    {"no-requeue", 0, NULL, record, SLURM_OPT_REQUEUE, "never restart it", "SBATCH_NO_REQUEUE"},
    {"parsable", 0, NULL, record, SLURM_OPT_PARSABLE, "print only the job id"},
    {"wait", 'W', NULL, record, SLURM_OPT_WAIT, "return when it ends, with its status",
     "SBATCH_WAIT"},
    {"wait-all-nodes", 0, "0|1", NULL, 0, "either way, it starts only when all its nodes are up",
     "SBATCH_WAIT_ALL_NODES"},
    {"stage-in", 0, "LIST", record_more, SLURM_OPT_STAGE_IN,
     "copy in first, as [LOCAL@]REMOTE:PATH"},
    {"stage-out", 0, "LIST", record_more, SLURM_OPT_STAGE_OUT, "copy out afterwards, likewise"},
    {"wrap", 0, "COMMAND", record, SLURM_OPT_WRAP, "run a shell command, in place of a script"},

    {"get-user-env", 0, "[MODE]", record, SLURM_OPT_GET_USER_ENV,
     "add the variables of your login shell on the node", "SBATCH_GET_USER_ENV"},

    REFUSED("batch", 0, "FEATURES", "the script runs on the job's first node", "SBATCH_BATCH"),
};

const struct option_table slurm_job_rows = {job_rows, COUNT_OF(job_rows)};
const struct option_table slurm_batch_rows = {batch_rows, COUNT_OF(batch_rows)};

const char *slurm_option_value(const struct slurm_job_options *options, enum slurm_option option)
{
    return options->settings[option].value;
}

bool slurm_option_given(const struct slurm_job_options *options, enum slurm_option option)
{
    return options->settings[option].layer != SLURM_NOT_GIVEN;
}

void slurm_add_notice(struct slurm_job_options *options, const char *format, ...)
{
    AUTO_BUF struct buf text = {0};
    va_list values;
    va_start(values, format);
    buf_vprintf(&text, format, values);
    va_end(values);
    /* Each component would give it again. */
    if (options->component > 0 &&
        strings_contain(options->notices, options->notice_count, buf_text(&text)))
        return;
    ARENA_PUSH(options->arena, options->notices, options->notice_count,
               arena_strdup(options->arena, buf_text(&text)));
}

static bool lacks_a_dash(const struct option_table *table, const char *word)
{
    if (word[0] != '-' || word[1] == '-')
        return false;
    size_t length = strcspn(word + 1, "=");
    for (size_t row = 0; length > 2 && row < table->count; row++) {
        const char *name = table->options[row].name;
        if (strncmp(name, word + 1, length) == 0 && !name[length])
            return true;
    }
    return false;
}

void slurm_notice_single_dashes(struct slurm_job_options *options, const struct option_table *table,
                                char *const *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (lacks_a_dash(table, words[i]))
            slurm_add_notice(options,
                             "%s%s'%.60s' is read as the option -%c; did you mean '-%.60s'?",
                             options->line ? options->line : "", options->line ? ": " : "",
                             words[i], words[i][1], words[i]);
}
