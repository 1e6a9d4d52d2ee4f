#include "controller/outer.h"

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

static void add(struct errand *errand, const char *word)
{
    ARENA_PUSH(&errand->arena, errand->hook.arguments, errand->hook.argument_count,
               arena_strdup(&errand->arena, word));
}

#define ADD_FORMAT(errand, ...) add(errand, arena_printf(&(errand)->arena, __VA_ARGS__))

static void set_environment(struct errand *errand, const struct site_pool *pool)
{
    static const char *const kept[] = {"HOME", "USER", "LOGNAME", "SLURM_CONF",
                                       "SLURM_CONF_SERVER"};
    struct arena *arena = &errand->arena;
    struct variables variables = {arena};
    variables_set(&variables, "PATH", HOOK_SYSTEM_PATH);
    for (size_t i = 0; i < COUNT_OF(kept); i++)
        if (getenv(kept[i]))
            variables_set(&variables, kept[i], getenv(kept[i]));
    for (size_t i = 0; i < pool->variable_count; i++)
        variables_put(&variables, arena_strdup(arena, pool->variables[i]));
    errand->hook.variables = variables.items;
    errand->hook.variable_count = variables.count;
}

/* A shell joins its two streams, since a site's refusal may run to several lines. */
static void begin(struct errand *errand, const char *commands, const char *name)
{
    errand->hook.name = name;
    add(errand, "exec \"$0\" \"$@\" 2>&1");
    ADD_FORMAT(errand, "%s/%s", commands, name);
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
    add_quoted(out, folder, allocation->name, OUTER_TOKENS_SUFFIX);
    buf_add_char(out, '\n');
}

/* Drover's own options come last, so that they prevail. */
static void prepare_sbatch(struct errand *errand, const struct pool_chore *chore,
                           const char *commands, const char *folder)
{
    const struct site_pool *pool = chore->pool;
    const char *name = chore->allocations[0]->name;
    begin(errand, commands, "sbatch");
    for (size_t i = 0; i < pool->option_count; i++)
        add(errand, pool->options[i]);
    if (pool->takes_whole_nodes) {
        add(errand, "--exclusive");
        add(errand, "--mem=0");
    }
    add(errand, "--parsable");
    add(errand, "--no-requeue");
    add(errand, "--export=ALL");
    ADD_FORMAT(errand, "--nodes=%u", pool->nodes_each);
    ADD_FORMAT(errand, "--job-name=%s", name);
    ADD_FORMAT(errand, "--chdir=%s", folder);
    ADD_FORMAT(errand, "--output=%s" OUTER_LOG_SUFFIX, name);
    ADD_FORMAT(errand, "--deadline=now+%" PRId64, pool->max_wait_s + pool->time_s);
    write_script(&errand->input, chore, commands, folder);
}

static void prepare_srun(struct errand *errand, const struct pool_chore *chore,
                         const char *commands, const char *folder)
{
    AUTO_BUF struct buf script = {0};
    write_script(&script, chore, commands, folder);
    errand->hook.name = "srun";
    errand->hook.may_leave_children = true;
    add(errand, "cd \"$0\" && { /bin/sh -c \"$1\" >\"$2\" 2>&1 & }");
    add(errand, folder);
    add(errand, script.data);
    ADD_FORMAT(errand, "%s" OUTER_LOG_SUFFIX, chore->allocations[0]->name);
}

static void choose_jobs(struct errand *errand, const struct pool_chore *chore)
{
    AUTO_BUF struct buf names = {0};
    for (size_t i = 0; i < chore->count; i++)
        buf_printf(&names, "%s%s", i ? "," : "", chore->allocations[i]->name);
    ADD_FORMAT(errand, "--user=%u", geteuid());
    uint64_t id = chore->allocations[0]->slurm_id;
    /* Given just one id, squeue fails if that job has been forgotten. */
    if (chore->pool->within)
        ADD_FORMAT(errand, "--jobs=%" PRIu64 ",%" PRIu64, id, id);
    else
        ADD_FORMAT(errand, "--name=%s", names.data);
}

enum err_code outer_prepare(struct errand *errand, const struct pool_chore *chore,
                            const char *folder, struct err *err)
{
    AUTO_FREE char *commands = NULL;
    TRY(paths_find_slurm(chore->pool->commands, &commands, err));
    errand->hook = (struct hook){.path = "/bin/sh", .timeout_s = COMMAND_PATIENCE_S};
    errand->wants_output = true;
    set_environment(errand, chore->pool);
    add(errand, "-c");
    if (chore->kind == CHORE_SUBMIT) {
        (chore->pool->within ? prepare_srun : prepare_sbatch)(errand, chore, commands, folder);
        return ERR_NONE;
    }
    begin(errand, commands, chore->kind == CHORE_POLL ? "squeue" : "scancel");
    choose_jobs(errand, chore);
    if (chore->kind == CHORE_POLL) {
        add(errand, "--noheader");
        add(errand, "--all");
        add(errand, "--states=all");
        add(errand, "--format=%A|%T|%L|%r|%j");
    }
    return ERR_NONE;
}

const char *outer_failure(struct errand *errand)
{
    if (!errand->err.code)
        return NULL;
    AUTO_STRLIST struct strlist lines = {0};
    strlist_split(&lines, buf_text(&errand->output), "\r\n");
    if (lines.count == 0 || errand->err.code != ERR_SYSTEM)
        return errand->err.message;
    AUTO_BUF struct buf said = {0};
    strings_join(&said, lines.items, lines.count, "; ");
    return arena_strdup(&errand->arena, said.data);
}

/* Warnings may come before or after it. */
uint64_t outer_read_id(const struct errand *errand)
{
    AUTO_STRLIST struct strlist lines = {0};
    strlist_split(&lines, buf_text(&errand->output), "\n");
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

size_t outer_read_sightings(struct errand *errand, struct sighting **sightings)
{
    size_t count = 0;
    AUTO_STRLIST struct strlist lines = {0};
    strlist_split(&lines, buf_text(&errand->output), "\n");
    for (size_t i = 0; !errand->err.code && i < lines.count; i++) {
        struct sighting seen;
        if (read_sighting(arena_strdup(&errand->arena, lines.items[i]), &seen))
            ARENA_PUSH(&errand->arena, *sightings, count, seen);
        else if (strstr(lines.items[i], "drover-"))
            err_fill(&errand->err, ERR_INVALID, "squeue gave a line that cannot be read: %.200s",
                     lines.items[i]);
    }
    return count;
}
