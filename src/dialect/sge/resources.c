#include "dialect/sge/resources.h"

#include <string.h>
#include <sys/resource.h>

#include "dialect/sge/places.h"
#include "model/job.h"
#include "model/limits.h"
#include "model/wire.h"

enum {
    MIB = 1 << 20
};

#define MEMORY(name, shortcut) \
    { \
        name, shortcut, "MEMORY", SGE_FOR_THE_SITE, MEANING__MEANS_MEMORY_PER_CPU, \
            "memory for each slot" \
    }
#define SPACE(name) \
    { \
        name, name, "MEMORY", SGE_FOR_THE_SITE, MEANING__MEANS_TMP, "room in $TMPDIR on each node" \
    }
#define LIMIT(name, type, resource, what) \
    {"h_" name, "h_" name, type, SGE_PROCESS_LIMIT, resource, "each process's " what}, \
    { \
        "s_" name, "s_" name, type, SGE_PROCESS_LIMIT, resource, "each process's " what \
    }

const struct sge_resource sge_resources[] = {
    {"arch", "a", "STRING", SGE_ARCH, MEANING__MEANS_FEATURE,
     "a pattern that matches the cluster's architecture, or else a feature"},
    {"exclusive", "excl", "BOOL", SGE_FOR_THE_SITE, MEANING__MEANS_EXCLUSIVE, "whole nodes"},
    {"gpu", "gpus", "INT", SGE_FOR_THE_SITE, MEANING__MEANS_GPUS_PER_TASK, "GPUs for each slot"},
    {"h_rt", "h_rt", "TIME", SGE_HARD_TIME, 0, "the time limit"},
    {"s_rt", "s_rt", "TIME", SGE_SOFT_TIME, 0, "when SIGUSR1 is sent"},
    {"hostname", "h", "HOST", SGE_HOSTS, 0, "hosts: a|b, a pattern, or !a&!b"},
    {"qname", "q", "STRING", SGE_QUEUE, 0, "a queue, as -q names it"},
    {"slots", "s", "INT", SGE_FOR_THE_SITE, MEANING__MEANS_CPUS_PER_TASK, "CPUs on one node"},
    MEMORY("h_vmem", "h_vmem"),
    MEMORY("s_vmem", "s_vmem"),
    MEMORY("h_rss", "h_rss"),
    MEMORY("s_rss", "s_rss"),
    MEMORY("h_data", "h_data"),
    MEMORY("s_data", "s_data"),
    MEMORY("mem_free", "mf"),
    MEMORY("m_mem_free", "mfree"),
    MEMORY("virtual_free", "vf"),
    MEMORY("mem", "mem"),
    MEMORY("rmem", "rmem"),
    SPACE("tmpfs"),
    SPACE("scratch"),
    SPACE("tmp_free"),
    LIMIT("core", "MEMORY", RLIMIT_CORE, "largest core dump"),
    LIMIT("cpu", "TIME", RLIMIT_CPU, "CPU time"),
    LIMIT("fsize", "MEMORY", RLIMIT_FSIZE, "largest file"),
    LIMIT("stack", "MEMORY", RLIMIT_STACK, "largest stack"),
};

const size_t sge_resource_count = COUNT_OF(sge_resources);

const struct sge_resource *sge_find_resource(const char *name)
{
    for (size_t i = 0; i < sge_resource_count; i++)
        if (strcmp(name, sge_resources[i].name) == 0 ||
            strcmp(name, sge_resources[i].shortcut) == 0)
            return &sge_resources[i];
    return NULL;
}

/* An item of -l. Its amounts are 0 where the value is no such thing. */
struct item {
    const struct sge_resource *known; /* may be NULL */
    char *name;
    char *value;
    uint64_t bytes;
    int64_t seconds;
};

static bool has_type(const struct item *item, const char *type)
{
    return item->known && strcmp(item->known->type, type) == 0;
}

static enum err_code read_item(const char *text, struct arena *arena, struct item *item,
                               struct err *err)
{
    size_t length = strcspn(text, "=");
    *item = (struct item){.name = arena_strndup(arena, text, length),
                          .value = arena_strdup(arena, text + length + (text[length] == '='))};
    if (length == 0)
        return err_set(err, ERR_INVALID, "'%.60s' has no name; no blank may come before =", text);
    item->known = sge_find_resource(item->name);
    if (item->known)
        item->name = (char *)item->known->name;
    if (sge_parse_time(item->value, &item->seconds, err)) {
        if (has_type(item, "TIME"))
            return err_set(err, ERR_TIME_LIMIT,
                           "attribute \"%s\" is not a time value: '%.60s' is neither seconds nor "
                           "H:M:S",
                           item->name, item->value);
        item->seconds = 0;
    }
    if (sge_parse_memory(item->value, &item->bytes, err)) {
        if (has_type(item, "MEMORY") && item->known->detail != MEANING__MEANS_TMP)
            return err_set(err, ERR_CANNOT_FIT,
                           "attribute \"%s\" is not a memory value: '%.60s' is not like 500M or 4G",
                           item->name, item->value);
        item->bytes = 0;
    }
    return ERR_NONE;
}

void sge_drop_named(struct sge_list *list, const char *entry)
{
    size_t length = strcspn(entry, "=");
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++)
        if (strncmp(list->items[i], entry, length) != 0 || !strchr("=", list->items[i][length]))
            list->items[kept++] = list->items[i];
    list->count = kept;
}

static enum err_code add_item(struct sge_options *options, struct sge_wishes *wishes,
                              const char *text, struct err *err)
{
    struct arena *arena = options->reading.notices.arena;
    struct item item;
    TRY(read_item(text, arena, &item, err));
    enum sge_resource_kind kind = item.known ? item.known->kind : SGE_FOR_THE_SITE;
    if (kind == SGE_QUEUE)
        return sge_list_add(&wishes->queues, item.value, "|", arena, err);
    if (wishes == &options->soft && kind != SGE_HOSTS) {
        sge_notice(options, "-soft -l %.60s is ignored: only hosts and queues can be preferred",
                   item.name);
        return ERR_NONE;
    }
    if (kind == SGE_HARD_TIME || kind == SGE_SOFT_TIME) {
        *(kind == SGE_HARD_TIME ? &options->hard_time_s : &options->soft_time_s) = item.seconds;
        return item.seconds ? ERR_NONE
                            : err_set(err, ERR_TIME_LIMIT, "%s leaves no time to run", item.name);
    }
    if (has_type(&item, "MEMORY") && kind == SGE_FOR_THE_SITE && item.bytes && item.bytes < MIB)
        sge_notice(options, "%.80s is under a megabyte, since a bare number counts bytes", text);
    sge_drop_named(&wishes->resources, item.name);
    if (wishes->resources.count >= LIMIT_NAMED_RESOURCES)
        return err_set(err, ERR_TOO_BIG, "a job may name at most %d resources",
                       LIMIT_NAMED_RESOURCES);
    ARENA_PUSH(arena, wishes->resources.items, wishes->resources.count,
               arena_printf(arena, "%s%s", item.name, strchrnul(text, '=')));
    return ERR_NONE;
}

enum err_code sge_add_resources(struct sge_options *options, struct sge_wishes *wishes,
                                const char *text, struct err *err)
{
    struct sge_list items = {0};
    TRY(sge_list_add(&items, text, ", ", options->reading.notices.arena, err));
    for (size_t i = 0; i < items.count; i++)
        TRY(add_item(options, wishes, items.items[i], err));
    return ERR_NONE;
}

static void name_for_site(const struct item *item, JobRequest *request, struct arena *arena)
{
    if (item->bytes == SGE_INFINITE_BYTES)
        return;
    NamedResource *named = wire_new(arena, &named_resource__descriptor);
    named->name = item->name;
    named->value = item->value;
    named->usual = item->known ? (Meaning)item->known->detail : MEANING__MEANS_NOTHING_KNOWN;
    named->mib = (item->bytes + MIB - 1) / MIB;
    named->seconds = item->seconds;
    ARENA_PUSH(arena, request->named_resources, request->n_named_resources, named);
}

/* Of a hard and a soft limit, the lower is the one that a process meets. */
static void limit_processes(const struct item *item, Batch *batch, struct arena *arena)
{
    uint64_t amount = has_type(item, "TIME") ? (uint64_t)item->seconds : item->bytes;
    for (size_t i = 0; i < batch->n_limits; i++) {
        if (batch->limits[i]->resource == (uint32_t)item->known->detail) {
            batch->limits[i]->soft = LESSER(batch->limits[i]->soft, amount);
            return;
        }
    }
    ResourceLimit *limit = wire_new(arena, &resource_limit__descriptor);
    limit->resource = (uint32_t)item->known->detail;
    limit->soft = amount;
    limit->asked_for = true;
    ARENA_PUSH(arena, batch->limits, batch->n_limits, limit);
}

bool sge_is_own_architecture(const char *expression)
{
    /* Older releases have the kernel's version in the name. */
    static const char *const names[] = {SGE_ARCHITECTURE, "lx24-" SGE_PROCESSOR,
                                        "lx26-" SGE_PROCESSOR, SGE_OLD_ARCHITECTURE};
    AUTO_ARENA struct arena arena = {0};
    struct sge_list patterns = {0};
    struct err too_many;
    if (sge_list_add(&patterns, expression, "|()", &arena, &too_many))
        return false;
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (sge_list_matches(&patterns, names[i]))
            return true;
    return false;
}

static enum err_code apply_item(const char *text, bool is_soft, JobRequest *request,
                                struct arena *arena, struct err *err)
{
    struct item item;
    TRY(read_item(text, arena, &item, err));
    switch (item.known ? item.known->kind : SGE_FOR_THE_SITE) {
    case SGE_HOSTS:
        return sge_choose_hosts(item.value, is_soft, request->resources, arena, err);
    case SGE_ARCH:
        if (!sge_is_own_architecture(item.value))
            name_for_site(&item, request, arena);
        return ERR_NONE;
    case SGE_PROCESS_LIMIT:
        limit_processes(&item, request->batch, arena);
        return ERR_NONE;
    default:
        name_for_site(&item, request, arena);
        return ERR_NONE;
    }
}

enum err_code sge_build_resources(struct sge_options *options, struct err *err)
{
    struct arena *arena = options->reading.notices.arena;
    JobRequest *request = &options->request;
    Resources *resources = &options->resources;
    /* Of a job that is being altered: what came of the lists as they were. */
    resources->n_chunks = resources->n_licences = request->batch->n_limits = 0;
    resources->total_memory_mib = 0;
    resources->exclusive = false;

    Chunk *chunk = wire_new(arena, &chunk__descriptor);
    chunk->tasks = resources->parallel ? 0 : 1;
    ARENA_PUSH(arena, resources->chunks, resources->n_chunks, chunk);
    TRY(sge_choose_queues(options, resources, err));
    for (size_t i = 0; i < options->hard.resources.count; i++)
        TRY(apply_item(options->hard.resources.items[i], false, request, arena, err));
    for (size_t i = 0; i < options->soft.resources.count; i++)
        TRY(apply_item(options->soft.resources.items[i], true, request, arena, err));
    return ERR_NONE;
}
