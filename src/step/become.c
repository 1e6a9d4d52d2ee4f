#include "step/become.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/mempolicy.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/io.h"
#include "base/signal_reset.h"
#include "base/text.h"
#include "dialect/slurm/gpu_variables.h"
#include "dialect/slurm/task.h"
#include "model/components.h"
#include "model/limits.h"
#include "model/ulimits.h"
#include "mpi/mpi.h"
#include "step/binding.h"
#include "step/copy.h"

#define TOPOLOGY "/sys/devices/system"
#define DEFAULT_PATH "/usr/local/bin:/usr/bin:/bin"

/* Only for a step that has no CPUs of its own, as on a node that is rehearsed. */
static uint32_t *list_present_cpus(size_t *count)
{
    cpu_set_t present[BINDING_MOST_CPUS / CPU_SETSIZE] = {0};
    uint32_t *cpus = xcalloc(BINDING_MOST_CPUS, sizeof *cpus);
    sched_getaffinity(0, sizeof present, present);
    *count = 0;
    for (uint32_t cpu = 0; cpu < BINDING_MOST_CPUS; cpu++)
        if (CPU_ISSET_S(cpu, sizeof present, present))
            cpus[(*count)++] = cpu;
    *count = GREATER(*count, 1);
    return cpus;
}

static enum err_code choose_cpus(const struct place *place, size_t local, struct bitmap *chosen,
                                 struct err *err)
{
    const StepSetup *setup = place->setup;
    const CpuBinding *binding = place->plan->cpu_binding;
    uint32_t each = step_cpus_of_rank(setup->step, place->share->ranks[0]);
    if (step_cpus_of_rank(setup->step, place->share->ranks[place->share->n_ranks - 1]) != each)
        each = 1;
    struct binding_facts facts = {TOPOLOGY, setup->cpus, setup->n_cpus, place->share->n_ranks,
                                  each};
    if (setup->n_cpus)
        return binding_choose_cpus(&facts, binding, local, chosen, err);
    if (!binding)
        return ERR_NONE;
    AUTO_FREE uint32_t *present = list_present_cpus(&facts.cpu_count);
    facts.cpus = present;
    CpuBinding none = CPU_BINDING__INIT;
    none.kind = CPU_BINDING_KIND__BIND_NONE;
    bool is_default = binding->kind == CPU_BINDING_KIND__BIND_DEFAULT;
    return binding_choose_cpus(&facts, is_default ? &none : binding, local, chosen, err);
}

static enum err_code bind_to_cpus(const struct place *place, size_t local,
                                  const struct bitmap *cpus, struct err *err)
{
    if (bitmap_is_empty(cpus))
        return ERR_NONE;
    cpu_set_t set[BINDING_MOST_CPUS / CPU_SETSIZE] = {0};
    BITMAP_FOR_EACH (cpu, cpus)
        CPU_SET_S(cpu, sizeof set, set);
    AUTO_BUF struct buf mask = {0};
    binding_format_mask(&mask, cpus);
    if (sched_setaffinity(0, sizeof set, set) < 0)
        return err_sys(err, "cannot bind to the CPUs %s", mask.data);
    if (place->plan->cpu_binding && place->plan->cpu_binding->verbose)
        dprintf(STDERR_FILENO, "cpu-bind=MASK - %s, task %2u %2zu [%d]: mask %s set\n",
                place->share->node, place->share->ranks[local], local, getpid(), mask.data);
    return ERR_NONE;
}

/* Comes after the CPUs are bound. */
static enum err_code bind_to_memory(const struct place *place, size_t local, struct err *err)
{
    const MemoryBinding *binding = place->plan->memory_binding;
    if (!binding)
        return ERR_NONE;
    struct binding_facts facts = {TOPOLOGY};
    AUTO_FREE uint32_t *present = list_present_cpus(&facts.cpu_count);
    facts.cpus = present;
    AUTO_FREE struct bitmap *domains = bitmap_new(BINDING_MOST_CPUS);
    binding_choose_memory(&facts, binding, local, domains);
    if (bitmap_is_empty(domains))
        return ERR_NONE;
    unsigned long words[BINDING_MOST_CPUS / LONG_BIT] = {0};
    BITMAP_FOR_EACH (domain, domains)
        words[domain / LONG_BIT] |= 1UL << domain % LONG_BIT;
    AUTO_BUF struct buf mask = {0};
    binding_format_mask(&mask, domains);
    if (syscall(SYS_set_mempolicy, binding->only_prefers ? MPOL_PREFERRED : MPOL_BIND, words,
                BINDING_MOST_CPUS + 1) < 0)
        return err_sys(err, "cannot bind to the memory of the NUMA nodes %.80s", mask.data);
    if (binding->verbose)
        dprintf(STDERR_FILENO, "mem-bind=MASK - %s, task %2u %2zu [%d]: mask %s set\n",
                place->share->node, place->share->ranks[local], local, getpid(), mask.data);
    return ERR_NONE;
}

static enum err_code choose_devices(const struct place *place, size_t local, struct bitmap *cpus,
                                    gpu_set *gpus, struct err *err)
{
    TRY(choose_cpus(place, local, cpus, err));
    struct gpu_facts facts = {gpu_set_of(place->share->gpus, place->share->n_gpus),
                              place->setup->node_gpus, place->setup->n_node_gpus, cpus};
    return binding_choose_gpus(&facts, place->plan->gpu_binding, local, gpus, err);
}

static void fill_variables(const struct place *place, size_t local, gpu_set gpus,
                           struct variables *variables)
{
    const StepSetup *setup = place->setup;
    task_fill_variables(&(struct task_facts){setup, place->plan, local}, variables);
    variables_drop(variables, mpi_is_stale_variable);
    if (place->display)
        variables_put(variables, arena_printf(variables->arena, "DISPLAY=:%u", place->display));

    Confinement node = CONFINEMENT__INIT;
    node.node_gpus = setup->node_gpus;
    node.n_node_gpus = setup->n_node_gpus;
    gpu_set held = gpu_set_of(place->share->gpus, place->share->n_gpus);
    AUTO_BUF struct buf entries = {0};
    gpu_variables_add(&entries, &(struct gpu_view){&node, held, gpus, setup->denies_gpus, true});
    if (entries.len)
        variables_drop(variables, gpu_variables_include);
    variables_put_strings(variables, entries.data, entries.len);
}

/* Along the task's own PATH, and then in the working directory. */
static char *find_program(const char *name)
{
    if (strchr(name, '/') || !*name)
        return xstrdup(name);
    const char *path = getenv("PATH");
    AUTO_FREE char *folders = xstrdup(path ? path : DEFAULT_PATH);
    for (char *rest = folders, *folder = NULL; (folder = strsep(&rest, ":"));) {
        char *candidate = xasprintf("%s/%s", *folder ? folder : ".", name);
        struct stat status;
        if (stat(candidate, &status) == 0 && S_ISREG(status.st_mode) &&
            access(candidate, X_OK) == 0)
            return candidate;
        free(candidate);
    }
    return xasprintf("./%s", name);
}

/* Returns the errno, which is also the task's status. */
static int execute(char *const *arguments, const struct variables *variables, struct err *err)
{
    environ = variables_vector(variables);
    AUTO_FREE char *path = find_program(arguments[0]);
    execvp(path, arguments);
    int cause = errno;
    bool lacks_interpreter = cause == ENOENT && access(path, F_OK) == 0;
    err_fill(err, ERR_SYSTEM, "execve(): %s: %s%s", arguments[0], strerror(cause),
             lacks_interpreter ? " (the file is there, but not the interpreter that it names)"
                               : "");
    return cause;
}

static void obey_prolog(char *said, struct variables *variables)
{
    for (char *line = NULL; (line = strsep(&said, "\n"));) {
        line[strcspn(line, "\r")] = '\0';
        char *rest = line + strcspn(line, " \t");
        rest += strspn(rest, " \t");
        if (text_starts_with(line, "print "))
            dprintf(STDOUT_FILENO, "%s\n", rest);
        else if (text_starts_with(line, "export ") && strchr(rest, '='))
            variables_put(variables, arena_strdup(variables->arena, rest));
        else if (text_starts_with(line, "unset "))
            variables_unset(variables, rest);
    }
}

static enum err_code run_prolog(char *program, struct variables *variables, struct err *err)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return err_sys(err, "cannot make a pipe");
    AUTO_CLOSE int reader = ends[0];
    pid_t pid = fork();
    if (pid == 0) {
        dup2(ends[1], STDOUT_FILENO);
        dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
        int status = execute((char *[]){program, NULL}, variables, err);
        dprintf(STDERR_FILENO, "drover: %s\n", err->message);
        _exit(status);
    }
    io_close(&ends[1]);
    if (pid < 0)
        return err_sys(err, "cannot start the task prolog");
    AUTO_BUF struct buf said = {0};
    TRY(io_read_all(reader, "the task prolog's output", LIMIT_ENVIRONMENT_BYTES, &said, err));
    int status = 0;
    if (waitpid(pid, &status, 0) < 0 || status != 0)
        return err_set(err, ERR_SYSTEM, "the task prolog %s failed with %s %d", program,
                       WIFSIGNALED(status) ? "signal" : "status",
                       WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status));
    obey_prolog(said.data, variables);
    return ERR_NONE;
}

static enum err_code list_arguments(const Plan *plan, uint32_t rank, struct arena *arena,
                                    char ***arguments, struct err *err)
{
    for (size_t i = 0; i < plan->n_programs; i++) {
        const Program *program = plan->programs[i];
        if (rank < program->first_rank || rank > program->last_rank || !program->n_arguments)
            continue;
        *arguments = arena_alloc(arena, (program->n_arguments + 1) * sizeof(char *));
        for (size_t n = 0; n < program->n_arguments; n++) {
            ProtobufCBinaryData word = program->arguments[n];
            (*arguments)[n] = arena_strndup(arena, word.len ? (char *)word.data : "", word.len);
        }
        return ERR_NONE;
    }
    return err_set(err, ERR_INVALID, "No executable program specified for this task");
}

static enum err_code prepare(const struct place *place, size_t local, const struct strlist *wire_up,
                             char ***arguments, struct variables *variables, struct err *err)
{
    const Plan *plan = place->plan;
    AUTO_FREE struct bitmap *cpus = bitmap_new(BINDING_MOST_CPUS);
    gpu_set gpus = 0;
    TRY(list_arguments(plan, place->share->ranks[local], variables->arena, arguments, err));
    TRY(choose_devices(place, local, cpus, &gpus, err));
    TRY(bind_to_cpus(place, local, cpus, err));
    TRY(bind_to_memory(place, local, err));
    if (plan->gpu_binding && plan->gpu_binding->verbose)
        dprintf(STDERR_FILENO, "gpu-bind: %s, task %u: usable_gres=0x%llX\n", place->share->node,
                place->share->ranks[local], (unsigned long long)gpus);
    fill_variables(place, local, gpus, variables);
    for (size_t i = 0; i < wire_up->count; i++)
        variables_put(variables, wire_up->items[i]);
    if (*plan->task_prolog)
        TRY(run_prolog(plan->task_prolog, variables, err));
    TRY(task_wrap_command(&(struct task_facts){place->setup, plan, local}, arguments, variables,
                          err));
    setrlimit(RLIMIT_NOFILE, &place->open_files);
    ulimits_apply(plan->limits, plan->n_limits, place->setup->site_limits,
                  place->setup->n_site_limits);
    return ERR_NONE;
}

int become_task(const struct place *place, size_t local, const struct strlist *wire_up,
                struct err *err)
{
    /* With its signals blocked, a copy that is cut short lives to remove its draft. */
    if (place->plan->copy)
        return copy_store(place->plan->copy, STDIN_FILENO, err) ? EXIT_FAILURE : EXIT_SUCCESS;
    signal_reset_all();
    AUTO_ARENA struct arena arena = {0};
    struct variables variables = {&arena};
    char **arguments = NULL;
    if (prepare(place, local, wire_up, &arguments, &variables, err) != ERR_NONE)
        return EXIT_FAILURE;
    return execute(arguments, &variables, err);
}

int become_epilog(const struct place *place, size_t local, pid_t task, struct err *err)
{
    signal_reset_all();
    AUTO_FREE struct bitmap *cpus = bitmap_new(BINDING_MOST_CPUS);
    gpu_set gpus = 0;
    if (choose_devices(place, local, cpus, &gpus, err) != ERR_NONE)
        return EXIT_FAILURE;
    AUTO_ARENA struct arena arena = {0};
    struct variables variables = {&arena};
    fill_variables(place, local, gpus, &variables);
    variables_set(&variables, "SLURM_TASK_PID", arena_printf(&arena, "%d", task));
    setrlimit(RLIMIT_NOFILE, &place->open_files);
    return execute((char *[]){place->plan->task_epilog, NULL}, &variables, err);
}
