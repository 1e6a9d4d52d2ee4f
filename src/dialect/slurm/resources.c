/* resources.c - the options that say where a job fits: nodes, tasks, CPUs and memory. */
#include <string.h>

#include "base/hostlist.h"
#include "base/io.h"
#include "base/script.h"
#include "base/strlist.h"
#include "dialect/slurm/placing.h"
#include "dialect/slurm/translate.h"
#include "dialect/slurm/values.h"
#include "model/limits.h"
#include "model/wire.h"

static Resources *resources_of(const struct slurm_request *request)
{
    return request->submit->request->resources;
}

static void notice_too_few_tasks(struct slurm_request *request, size_t nodes)
{
    uint32_t tasks = slurm_request_chunk(request)->tasks;
    slurm_add_notice(request->options, "can't run %u processes on %zu nodes, setting nnodes to %u",
                     tasks, nodes, tasks);
}

SLURM_TRANSLATOR(slurm_set_nodes)
{
    Chunk *chunk = slurm_request_chunk(request);
    TRY(slurm_parse_node_range(setting->value, &chunk->min_nodes, &chunk->max_nodes, err));
    chunk->min_nodes = GREATER(chunk->min_nodes, 1);
    if (!chunk->tasks)
        return ERR_NONE;
    if (chunk->min_nodes > chunk->tasks && setting->layer != SLURM_FROM_ENVIRONMENT)
        notice_too_few_tasks(request, chunk->min_nodes);
    chunk->min_nodes = LESSER(chunk->min_nodes, chunk->tasks);
    chunk->max_nodes = LESSER(chunk->max_nodes, chunk->tasks);
    return ERR_NONE;
}

static enum err_code read_node_file(const char *path, struct strlist *names, struct err *err)
{
    AUTO_BUF struct buf text = {0};
    AUTO_STRLIST struct strlist lines = {0};
    AUTO_BUF struct buf list = {0};
    TRY(io_read_file(path, LIMIT_SCRIPT_BYTES, &text, err));
    TRY(script_clean(&text, err));
    strlist_split(&lines, buf_text(&text), "\r\n");
    for (size_t i = 0; i < lines.count; i++)
        buf_printf(&list, "%.*s ", (int)strcspn(lines.items[i], "#"), lines.items[i]);
    TRY(hostlist_expand(buf_text(&list), names, err));
    return names->count ? ERR_NONE : err_set(err, ERR_INVALID, "%s names no node", path);
}

enum err_code slurm_read_node_names(const struct slurm_setting *setting, struct strlist *names,
                                    struct err *err)
{
    if (setting->option->letter == 'F' || strchr(setting->value, '/'))
        return read_node_file(setting->value, names, err);
    if (hostlist_expand(setting->value, names, err) == ERR_NONE)
        return ERR_NONE;
    err->code = ERR_NO_SUCH_NODE;
    return err->code;
}

/* Gives each name once, in order. */
static enum err_code read_nodes(const struct slurm_setting *setting, struct strlist *names,
                                struct err *err)
{
    TRY(slurm_read_node_names(setting, names, err));
    if (names->count > 1)
        hostlist_sort(names->items, names->count);
    strlist_drop_repeats(names);
    return ERR_NONE;
}

SLURM_TRANSLATOR(slurm_set_required_nodes)
{
    AUTO_STRLIST struct strlist names = {0};
    TRY(read_nodes(setting, &names, err));
    Chunk *chunk = slurm_request_chunk(request);
    size_t count = names.count;
    if (!chunk->max_nodes && chunk->tasks && count > chunk->tasks) {
        notice_too_few_tasks(request, count);
        count = chunk->tasks;
    }
    resources_of(request)->required_nodes =
        hostlist_text(request->options->arena, names.items, count);
    return ERR_NONE;
}

SLURM_TRANSLATOR(slurm_set_excluded_nodes)
{
    AUTO_STRLIST struct strlist names = {0};
    TRY(read_nodes(setting, &names, err));
    resources_of(request)->excluded_nodes =
        hostlist_text(request->options->arena, names.items, names.count);
    return ERR_NONE;
}

SLURM_TRANSLATOR(slurm_set_partitions)
{
    struct arena *arena = request->options->arena;
    Resources *resources = resources_of(request);
    AUTO_STRLIST struct strlist names = {0};
    strlist_split(&names, setting->value, ", ");
    for (size_t i = 0; i < names.count; i++)
        ARENA_PUSH(arena, resources->partitions, resources->n_partitions,
                   arena_strdup(arena, names.items[i]));
    return ERR_NONE;
}

SLURM_TRANSLATOR(slurm_set_features)
{
    char *constraint = arena_strdup(request->options->arena, setting->value);
    for (char *comma = constraint; (comma = strchr(comma, ','));)
        *comma = '&';
    *(char **)field = constraint;
    return ERR_NONE;
}

SLURM_TRANSLATOR(slurm_set_fewest_nodes)
{
    resources_of(request)->fewest_nodes = true;
    if (resources_of(request)->spread)
        return err_set(err, ERR_INVALID, "--spread-job asks for the opposite");
    return ERR_NONE;
}

SLURM_TRANSLATOR(slurm_set_island_wait)
{
    return slurm_parse_island_wait(setting->value, &resources_of(request)->island_wait_s, err);
}

SLURM_TRANSLATOR(slurm_set_switches)
{
    Resources *resources = resources_of(request);
    return slurm_parse_switches(setting->value, &resources->most_islands, &resources->island_wait_s,
                                err);
}

SLURM_TRANSLATOR(slurm_set_exclusive)
{
    const char *kind = setting->value ? setting->value : "exclusive";
    if (strcasecmp(kind, "oversubscribe") == 0)
        return ERR_NONE;
    if (strcasecmp(kind, "user") == 0 || strcasecmp(kind, "mcs") == 0 ||
        strcasecmp(kind, "topo") == 0)
        slurm_add_notice(request->options,
                         "--exclusive=%s is taken as --exclusive: no other job shares its nodes",
                         kind);
    else if (strcasecmp(kind, "exclusive") != 0 && strcmp(kind, "1") != 0)
        return err_set(err, ERR_INVALID, "'%.60s' is neither user nor mcs", kind);
    resources_of(request)->exclusive = true;
    return ERR_NONE;
}

SLURM_TRANSLATOR(slurm_check_distribution)
{
    struct slurm_distribution distribution;
    TRY(slurm_parse_distribution(setting->value, &distribution, err));
    if (distribution.has_finer_parts && setting->layer != SLURM_FROM_ENVIRONMENT)
        slurm_add_notice(request->options,
                         "--distribution=%.60s is ignored after its first part: tasks are spread "
                         "evenly over nodes, and take neighbouring CPUs",
                         setting->value);
    return ERR_NONE;
}

SLURM_TRANSLATOR(slurm_check_gpu_binding)
{
    GpuBinding *binding = NULL;
    return slurm_parse_gpu_binding(setting->value, request->options->arena, &binding, err);
}

SLURM_TRANSLATOR(slurm_check_memory_binding)
{
    MemoryBinding *binding = NULL;
    return slurm_parse_memory_binding(setting->value, request->options->arena, &binding, err);
}

SLURM_TRANSLATOR(slurm_set_memory)
{
    Chunk *chunk = slurm_request_chunk(request);
    TRY(slurm_parse_memory(setting->value, &chunk->memory_mib, err));
    if (chunk->memory_mib == 0)
        chunk->memory_basis = MEMORY_BASIS__WHOLE_NODE;
    else if (setting->option->field == SLURM_OPT_MEM_PER_CPU)
        chunk->memory_basis = MEMORY_BASIS__PER_CPU;
    else if (setting->option->field == SLURM_OPT_MEM_PER_GPU)
        chunk->memory_basis = MEMORY_BASIS__PER_GPU;
    else
        chunk->memory_basis = MEMORY_BASIS__PER_NODE;
    return ERR_NONE;
}

enum err_code slurm_choose_memory_option(struct slurm_request *request, struct err *err)
{
    static const enum slurm_option ways[] = {SLURM_OPT_MEM, SLURM_OPT_MEM_PER_CPU,
                                             SLURM_OPT_MEM_PER_GPU};
    struct slurm_setting *settings = request->options->settings;
    enum slurm_layer highest = SLURM_NOT_GIVEN;
    for (size_t i = 0; i < COUNT_OF(ways); i++)
        highest = GREATER(highest, settings[ways[i]].layer);
    size_t left = 0;
    for (size_t i = 0; highest && i < COUNT_OF(ways); i++) {
        struct slurm_setting *setting = &settings[ways[i]];
        if (setting->layer < highest || !*setting->value) {
            *setting = (struct slurm_setting){0};
        } else if (++left > 1) {
            request->exit_status = EXIT_FAILURE;
            err_fill(err, ERR_INVALID,
                     "--mem, --mem-per-cpu, and --mem-per-gpu are mutually exclusive.");
            return setting->origin ? err_prefix(err, "%s", setting->origin) : err->code;
        }
    }
    return ERR_NONE;
}
