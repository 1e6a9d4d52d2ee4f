#include "controller/pool_commands.h"

#include <glib.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "base/duration.h"
#include "base/number.h"
#include "base/paths.h"
#include "base/strlist.h"
#include "base/variables.h"
#include "model/hardware.h"
#include "model/job.h"

enum {
    COMMAND_PATIENCE_S = 60,
    LISTED_FIELDS = 5,
};

static void add(struct hook_task *task, const char *word)
{
    hook_add_argument(&task->hook, word, &task->arena);
}

#define ADD_FORMAT(task, ...) add(task, arena_printf(&(task)->arena, __VA_ARGS__))

static void set_environment(struct hook_task *task, const struct site_pool *pool)
{
    static const char *const kept[] = {"HOME", "USER", "LOGNAME", "SLURM_CONF",
                                       "SLURM_CONF_SERVER"};
    struct arena *arena = &task->arena;
    struct variables variables = {arena};
    variables_set(&variables, "PATH", HOOK_SYSTEM_PATH);
    for (size_t i = 0; i < COUNT_OF(kept); i++)
        if (getenv(kept[i]))
            variables_set(&variables, kept[i], getenv(kept[i]));
    for (size_t i = 0; i < pool->variable_count; i++)
        variables_put(&variables, arena_strdup(arena, pool->variables[i]));
    task->hook.variables = variables.items;
    task->hook.variable_count = variables.count;
}

/* A shell joins its two streams, since a site's refusal may run to several lines. */
static void begin(struct hook_task *task, const char *commands, const char *name)
{
    task->hook.name = name;
    add(task, "exec \"$0\" \"$@\" 2>&1");
    ADD_FORMAT(task, "%s/%s", commands, name);
}

static void add_quoted(struct buf *out, const char *folder, const char *name, const char *suffix)
{
    AUTO_FREE char *path = xasprintf("%s/%s%s", folder, name, suffix);
    g_autofree char *quoted = g_shell_quote(path);
    buf_printf(out, " %s", quoted);
}

/* No variable gives the amount for an allocation that has all of its nodes' memory. */
static void add_memory_inquiry(struct buf *out, const struct pool_chore *chore,
                               const char *commands)
{
    if (chore->pool->within) {
        buf_add_text(out, "nodes=$(");
        add_quoted(out, commands, "squeue", "");
        buf_printf(out, " -h -j %" PRIu64 " -o %%N)\n", chore->pool->within);
    } else {
        buf_add_text(out, "nodes=$SLURM_JOB_NODELIST\n");
    }
    buf_add_text(out, "export " ALLOTTED_NODE_MEMORY_VARIABLE "=\"$(");
    add_quoted(out, commands, "sinfo", "");
    buf_add_text(out, " -ahN -n \"$nodes\" -o %m | sort -n | head -n 1)\"\n");
}

/* One task on each node, which has all of the allocation there, whatever tasks were asked for. */
static void write_script(struct buf *out, const struct pool_chore *chore, const char *commands,
                         const char *folder)
{
    const Allocation *allocation = chore->allocations[0];
    AUTO_FREE char *programs = paths_program_folder();
    buf_add_text(out, "#!/bin/sh\n"
                      "unset SLURM_CPUS_PER_TASK SLURM_GPUS_PER_TASK SLURM_TRES_PER_TASK\n"
                      "unset SLURM_NTASKS_PER_CORE SLURM_NTASKS_PER_SOCKET SLURM_NTASKS_PER_GPU\n");
    add_memory_inquiry(out, chore, commands);
    buf_add_text(out, "exec");
    add_quoted(out, commands, "srun", "");
    if (chore->pool->within)
        buf_printf(out, " --jobid=%" PRIu64 " --overlap", chore->pool->within);
    buf_printf(
        out,
        " --job-name=drover --nodes=%zu --ntasks=%zu --ntasks-per-node=1 --whole"
        " --cpu-bind=none --mpi=none --kill-on-bad-exit=0 --wait=0 --input=none --export=ALL",
        allocation->n_lodgers, allocation->n_lodgers);
    add_quoted(out, programs, "drover-admin", "");
    buf_printf(out, " lodge --patience=%us", chore->pool->abandon_after_s);
    add_quoted(out, folder, allocation->name, POOL_TOKENS_SUFFIX);
    buf_add_char(out, '\n');
}

/* Drover's own options come last, so that they prevail. */
static void prepare_sbatch(struct hook_task *task, const struct pool_chore *chore,
                           const char *commands, const char *folder)
{
    const struct site_pool *pool = chore->pool;
    const char *name = chore->allocations[0]->name;
    begin(task, commands, "sbatch");
    for (size_t i = 0; i < pool->option_count; i++)
        add(task, pool->options[i]);
    if (pool->takes_whole_nodes) {
        add(task, "--exclusive");
        add(task, "--mem=0");
    }
    add(task, "--parsable");
    add(task, "--no-requeue");
    add(task, "--export=ALL");
    ADD_FORMAT(task, "--nodes=%u", pool->nodes_each);
    ADD_FORMAT(task, "--job-name=%s", name);
    ADD_FORMAT(task, "--chdir=%s", folder);
    ADD_FORMAT(task, "--output=%s" POOL_LOG_SUFFIX, name);
    ADD_FORMAT(task, "--deadline=now+%" PRId64, pool->max_wait_s + pool->time_s);
    write_script(&task->input, chore, commands, folder);
}

static void prepare_srun(struct hook_task *task, const struct pool_chore *chore,
                         const char *commands, const char *folder)
{
    AUTO_BUF struct buf script = {0};
    write_script(&script, chore, commands, folder);
    task->hook.name = "srun";
    task->hook.may_leave_children = true;
    add(task, "cd \"$0\" && { /bin/sh -c \"$1\" >\"$2\" 2>&1 & }");
    add(task, folder);
    add(task, script.data);
    ADD_FORMAT(task, "%s" POOL_LOG_SUFFIX, chore->allocations[0]->name);
}

static void choose_jobs(struct hook_task *task, const struct pool_chore *chore)
{
    AUTO_BUF struct buf names = {0};
    for (size_t i = 0; i < chore->count; i++)
        buf_printf(&names, "%s%s", i ? "," : "", chore->allocations[i]->name);
    ADD_FORMAT(task, "--user=%u", geteuid());
    uint64_t id = chore->allocations[0]->slurm_id;
    /* Given just one id, squeue fails if that job has been forgotten. */
    if (chore->pool->within)
        ADD_FORMAT(task, "--jobs=%" PRIu64 ",%" PRIu64, id, id);
    else
        ADD_FORMAT(task, "--name=%s", names.data);
}

enum err_code pool_command_prepare(struct hook_task *task, const struct pool_chore *chore,
                                   const char *folder, struct err *err)
{
    AUTO_FREE char *commands = NULL;
    TRY(paths_find_slurm(chore->pool->commands, &commands, err));
    task->hook = (struct hook){.path = "/bin/sh", .timeout_s = COMMAND_PATIENCE_S};
    task->wants_output = true;
    set_environment(task, chore->pool);
    add(task, "-c");
    if (chore->kind == CHORE_SUBMIT) {
        (chore->pool->within ? prepare_srun : prepare_sbatch)(task, chore, commands, folder);
        return ERR_NONE;
    }
    begin(task, commands, chore->kind == CHORE_POLL ? "squeue" : "scancel");
    choose_jobs(task, chore);
    if (chore->kind == CHORE_POLL) {
        add(task, "--noheader");
        add(task, "--all");
        add(task, "--states=all");
        add(task, "--format=%A|%T|%L|%r|%j");
    }
    return ERR_NONE;
}

const char *pool_command_failure(struct hook_task *task)
{
    if (!task->err.code)
        return NULL;
    AUTO_STRLIST struct strlist lines = {0};
    strlist_split(&lines, buf_text(&task->output), "\r\n");
    if (lines.count == 0 || task->err.code != ERR_SYSTEM)
        return task->err.message;
    AUTO_BUF struct buf said = {0};
    strings_join(&said, lines.items, lines.count, "; ");
    return arena_strdup(&task->arena, said.data);
}

/* Warnings may come before or after it. */
uint64_t pool_command_read_id(const struct hook_task *task)
{
    AUTO_STRLIST struct strlist lines = {0};
    strlist_split(&lines, buf_text(&task->output), "\n");
    for (size_t i = lines.count; i > 0; i--) {
        const char *at = lines.items[i - 1];
        uint64_t id = 0;
        if (number_scan(&at, &id) && (!*at || *at == ';'))
            return id;
    }
    return 0;
}

static bool read_sighting(char *line, struct sighting *seen)
{
    char *fields[LISTED_FIELDS];
    for (size_t i = 0; i + 1 < LISTED_FIELDS; i++)
        fields[i] = strsep(&line, "|");
    const char *id = fields[0];
    if (!line || !number_scan(&id, &seen->slurm_id))
        return false;
    seen->state = fields[1];
    seen->reason = fields[3];
    seen->name = line;
    struct err overdue; /* for which squeue has a word */
    if (strcmp(fields[2], "UNLIMITED") == 0)
        seen->left_s = TIME_UNLIMITED;
    else if (duration_parse_clock(fields[2], &seen->left_s, &overdue))
        seen->left_s = 0;
    return true;
}

size_t pool_command_read_sightings(struct hook_task *task, struct sighting **sightings)
{
    size_t count = 0;
    AUTO_STRLIST struct strlist lines = {0};
    strlist_split(&lines, buf_text(&task->output), "\n");
    for (size_t i = 0; !task->err.code && i < lines.count; i++) {
        struct sighting seen;
        if (read_sighting(arena_strdup(&task->arena, lines.items[i]), &seen))
            ARENA_PUSH(&task->arena, *sightings, count, seen);
        else if (strstr(lines.items[i], "drover-"))
            err_fill(&task->err, ERR_INVALID, "squeue gave a line that cannot be read: %.200s",
                     lines.items[i]);
    }
    return count;
}
