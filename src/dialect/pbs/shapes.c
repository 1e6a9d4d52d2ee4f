/* shapes.c - the three ways to ask for a job's parts: nodes=, select= and -L. */
#include <string.h>

#include "base/strlist.h"
#include "dialect/pbs/request.h"
#include "dialect/pbs/values.h"
#include "model/wire.h"

/* One of the parts that '+' joins, as it is being read. */
struct part {
    struct pbs_request *request;
    const struct pbs_setting *setting;
    Chunk *chunk;
    uint32_t cpus;
    bool has_ranks;
    uint64_t virtual_mib;
};

/* `value` is NULL for a bare name. */
typedef enum err_code item_fn(struct part *part, char *name, char *value, struct err *err);

Chunk *pbs_add_chunk(struct pbs_request *request)
{
    struct arena *arena = request->options->notices.arena;
    Resources *resources = request->submit->request->resources;
    Chunk *chunk = wire_new(arena, &chunk__descriptor);
    ARENA_PUSH(arena, resources->chunks, resources->n_chunks, chunk);
    return chunk;
}

static Resources *resources_of(const struct part *part)
{
    return part->request->submit->request->resources;
}

static bool is(const char *name, const char *other)
{
    return strcasecmp(name, other) == 0;
}

static enum err_code leave_to_site(struct part *part, const char *name, const char *value,
                                   Meaning usual)
{
    pbs_add_named(part->request, name, value ? value : "", resources_of(part)->n_chunks, usual);
    return ERR_NONE;
}

static enum err_code ignore(struct part *part, const char *name, const char *why)
{
    notices_add(&part->request->options->notices, "%s: %.60s is ignored: %s",
                pbs_setting_label(part->request->options, part->setting), name, why);
    return ERR_NONE;
}

static enum err_code set_host(struct part *part, char *host)
{
    ARENA_PUSH(part->request->options->notices.arena, part->chunk->hosts, part->chunk->n_hosts,
               host);
    return ERR_NONE;
}

static enum err_code set_gpus(struct part *part, const char *name, const char *value,
                              struct err *err)
{
    uint32_t count = 0;
    TRY(pbs_parse_count(value, 0, &count, err));
    return leave_to_site(part, name, value, MEANING__MEANS_GPUS);
}

static bool is_gpu_mode(const char *name)
{
    static char *const modes[] = {"default",          "exclusive", "exclusive_process",
                                  "exclusive_thread", "reseterr",  "shared"};
    return strings_contain(modes, COUNT_OF(modes), name);
}

static enum err_code read_node_item(struct part *part, char *name, char *value, struct err *err)
{
    if (!value && is_gpu_mode(name))
        return ignore(part, name, "a job has its GPUs to itself, in the mode that they are in");
    if (!value)
        return leave_to_site(part, name, NULL, MEANING__MEANS_FEATURE);
    if (is(name, "ppn"))
        return pbs_parse_count(value, 1, &part->chunk->tasks_per_node, err);
    if (is(name, "cpp") || is(name, "ncpus"))
        return pbs_parse_count(value, 1, &part->chunk->cpus_per_task, err);
    if (is(name, "gpus") || is(name, "ngpus"))
        return set_gpus(part, name, value, err);
    if (is(name, "mem"))
        return pbs_read_memory(part->request, part->setting, value, &part->chunk->memory_mib, err);
    return leave_to_site(part, name, value, MEANING__MEANS_NOTHING_KNOWN);
}

static enum err_code read_select_item(struct part *part, char *name, char *value, struct err *err)
{
    Chunk *chunk = part->chunk;
    if (!value || !*value)
        return err_set(err, ERR_INVALID, "'%.60s' is not NAME=VALUE", name);
    part->has_ranks |= is(name, "mpiprocs");
    if (is(name, "ncpus"))
        return pbs_parse_count(value, 0, &part->cpus, err);
    if (is(name, "mpiprocs"))
        return pbs_parse_count(value, 0, &chunk->ranks_per_copy, err);
    if (is(name, "ompthreads"))
        return pbs_parse_count(value, 1, &chunk->threads_per_rank, err);
    if (is(name, "mem") || is(name, "vmem"))
        return pbs_read_memory(part->request, part->setting, value,
                               is(name, "vmem") ? &part->virtual_mib : &chunk->memory_mib, err);
    if (is(name, "ngpus"))
        return set_gpus(part, name, value, err);
    if (is(name, "host") || is(name, "vnode"))
        return set_host(part, value);
    if (is(name, "arch")) {
        pbs_add_architecture(part->request, value, resources_of(part)->n_chunks);
        return ERR_NONE;
    }
    if (is(name, "ppn"))
        return err_set(err, ERR_INVALID, "ppn goes with nodes=; a chunk has ncpus and mpiprocs");
    return leave_to_site(part, name, value, MEANING__MEANS_NOTHING_KNOWN);
}

static enum err_code read_task_item(struct part *part, char *name, char *value, struct err *err)
{
    static char *const bindings[] = {"place",        "usecores",     "usethreads",
                                     "allowthreads", "usefastcores", "cpt"};
    Chunk *chunk = part->chunk;
    if (value &&
        ((is(name, "lprocs") && is(value, "all")) || (is(name, "place") && is(value, "node")))) {
        resources_of(part)->exclusive = true;
        resources_of(part)->arrangement = ARRANGEMENT__ARRANGE_SCATTERED;
        return ERR_NONE;
    }
    if (strings_contain(bindings, COUNT_OF(bindings), name))
        return ignore(part, name, "the node picks a task's CPUs");
    if (!value)
        return read_node_item(part, name, value, err);
    if (is(name, "tasks"))
        return pbs_parse_count(value, 1, &chunk->copies, err);
    if (is(name, "lprocs"))
        return pbs_parse_count(value, 1, &chunk->tasks_per_node, err);
    if (is(name, "memory") || is(name, "swap"))
        return pbs_read_memory(part->request, part->setting, value,
                               is(name, "swap") ? &part->virtual_mib : &chunk->memory_mib, err);
    if (is(name, "feature"))
        return leave_to_site(part, name, value, MEANING__MEANS_FEATURE);
    if (is(name, "disk"))
        return leave_to_site(part, name, value, MEANING__MEANS_TMP);
    if (is(name, "maxtpn") && !is(value, "1"))
        return err_set(err, ERR_UNSUPPORTED, "maxtpn can only be 1; use nodes= for more");
    if (is(name, "maxtpn")) {
        resources_of(part)->arrangement = ARRANGEMENT__ARRANGE_SCATTERED;
        return ERR_NONE;
    }
    return read_node_item(part, name, value, err);
}

/* A part starts with a count, or in nodes= with a host, or with neither. */
static enum err_code read_items(struct part *part, char *list, item_fn *read, struct err *err)
{
    bool is_first = true;
    for (char *name = NULL; (name = pbs_next_item(&list, ':')); is_first = false) {
        char *value = pbs_cut_value(name);
        if (!*name)
            return err_set(err, ERR_INVALID, "'%.60s' has an empty part", part->setting->value);
        if (value && (is(name, "walltime") || is(name, "cput")))
            return err_set(err, ERR_INVALID, "%s is for the whole job: put a comma before it",
                           name);
        if (is_first && !value && !name[strspn(name, "-0123456789")])
            TRY(pbs_parse_count(name, 1, &part->chunk->copies, err));
        else if (is_first && !value && read == read_node_item)
            set_host(part, name);
        else if (read(part, name, value, err))
            return value ? err_prefix(err, "%.60s", name) : err->code;
    }
    return ERR_NONE;
}

/* Ranks that outnumber the CPUs share them. */
static void deal_cpus(const struct part *part)
{
    Chunk *chunk = part->chunk;
    uint32_t cpus = GREATER(part->cpus, 1);
    if (!part->has_ranks)
        chunk->ranks_per_copy = 1;
    if (!chunk->threads_per_rank)
        chunk->threads_per_rank = cpus;
    chunk->tasks_per_node = LESSER(GREATER(chunk->ranks_per_copy, 1), cpus);
    chunk->cpus_per_task = cpus / chunk->tasks_per_node;
    chunk->min_cpus_per_node = cpus;
}

static enum err_code read_parts(struct pbs_request *request, const struct pbs_setting *setting,
                                char *list, item_fn *read, struct err *err)
{
    for (char *text = NULL; (text = pbs_next_item(&list, '+'));) {
        struct part part = {request, setting, pbs_add_chunk(request)};
        Chunk *chunk = part.chunk;
        chunk->copies = 1;
        TRY(read_items(&part, text, read, err));
        if (!chunk->memory_mib)
            chunk->memory_mib = part.virtual_mib;
        if (chunk->memory_mib)
            chunk->memory_basis = MEMORY_BASIS__PER_NODE;
        if (read == read_select_item)
            deal_cpus(&part);
    }
    return ERR_NONE;
}

enum err_code pbs_translate_nodes(struct pbs_request *request, const struct pbs_setting *setting,
                                  struct err *err)
{
    Resources *resources = request->submit->request->resources;
    resources->arrangement = ARRANGEMENT__ARRANGE_SCATTERED;
    char *suffixes = arena_strdup(request->options->notices.arena, setting->value);
    TRY(read_parts(request, setting, strsep(&suffixes, "#"), read_node_item, err));
    for (char *suffix = NULL; (suffix = strsep(&suffixes, "#"));) {
        if (is(suffix, "excl"))
            resources->exclusive = true;
        else if (!is(suffix, "shared"))
            pbs_add_named(request, suffix, "", 0, MEANING__MEANS_FEATURE);
    }
    return ERR_NONE;
}

enum err_code pbs_translate_select(struct pbs_request *request, const struct pbs_setting *setting,
                                   struct err *err)
{
    char *list = arena_strdup(request->options->notices.arena, setting->value);
    return read_parts(request, setting, list, read_select_item, err);
}

enum err_code pbs_translate_tasks(struct pbs_request *request, const struct pbs_setting *setting,
                                  struct err *err)
{
    char *list = arena_strdup(request->options->notices.arena, setting->value);
    return read_parts(request, setting, list, read_task_item, err);
}
