#include "core/jobs/resource_names.h"

#include <string.h>

#include "base/number.h"
#include "base/strlist.h"
#include "base/text.h"
#include "model/filesystem.h"
#include "model/gpus.h"
#include "model/wire.h"

enum {
    MOST_APPLICATIONS = 10000
};

/* The count of GPUs of which only the type has been given so far. */
#define UNSAID UINT64_MAX

/* A resource, and what it means here. */
struct asked {
    const NamedResource *resource;
    Meaning meaning;
    const char *target;
    JobRequest *request;
    struct arena *arena;
};

/* The lists of a request that was copied have no room to spare, so each is made anew. */
#define APPEND(arena, items, count, item) \
    ((items) = memcpy(arena_alloc(arena, ((count) + 1) * sizeof(void *)), \
                      (count) ? (void *)(items) : "", (count) * sizeof(void *)), \
     (items)[count] = (item), (void)(count)++)

static bool is_yes(const char *value)
{
    static char *const words[] = {"", "true", "t", "yes", "y", "1"};
    return strings_contain_any_case(words, COUNT_OF(words), value);
}

static bool is_no(const char *value)
{
    static char *const words[] = {"false", "f", "no", "n", "0"};
    return strings_contain_any_case(words, COUNT_OF(words), value);
}

static enum err_code read_count(const struct asked *asked, uint32_t *count, struct err *err)
{
    const char *value = asked->resource->value;
    int64_t number = is_yes(value);
    if (!number && !is_no(value))
        TRY(number_parse(value, 0, LIMIT_COUNT, &number, err));
    *count = (uint32_t)number;
    return ERR_NONE;
}

static enum err_code check_size(const struct asked *asked, struct err *err)
{
    if (!asked->resource->mib && !is_no(asked->resource->value))
        return err_set(err, ERR_INVALID, "'%.60s' is not a size", asked->resource->value);
    return ERR_NONE;
}

static void raise_memory(Chunk *chunk, MemoryBasis basis, uint64_t mib)
{
    uint64_t cpus =
        GREATER((uint64_t)GREATER(chunk->tasks_per_node, 1) * GREATER(chunk->cpus_per_task, 1),
                chunk->min_cpus_per_node);
    uint64_t had = chunk->memory_mib * (chunk->memory_basis == MEMORY_BASIS__PER_CPU ? cpus : 1);
    if (mib * (basis == MEMORY_BASIS__PER_CPU ? cpus : 1) > had) {
        chunk->memory_basis = basis;
        chunk->memory_mib = mib;
    }
}

static Gres *gpus_of(const struct asked *asked, Chunk *chunk)
{
    if (chunk->n_gres == 0) {
        Gres *gres = wire_new(asked->arena, &gres__descriptor);
        gres->name = GRES_GPU;
        gres->count = UNSAID;
        APPEND(asked->arena, chunk->gres, chunk->n_gres, gres);
    }
    return chunk->gres[0];
}

static enum err_code add_gpus(const struct asked *asked, Chunk *chunk, struct err *err)
{
    uint32_t count = 0;
    TRY(read_count(asked, &count, err));
    Gres *gres = gpus_of(asked, chunk);
    if (count == 0 && gres->count != UNSAID)
        return ERR_NONE;
    gres->count = count;
    if (count == 0)
        return ERR_NONE;
    if (asked->meaning == MEANING__MEANS_GPUS_PER_TASK)
        gres->basis = GRES_BASIS__FOR_EACH_TASK;
    if (*asked->target)
        gres->type = arena_strdup(asked->arena, asked->target);
    return ERR_NONE;
}

/* A no asks for nothing: a node without a feature cannot be asked for. */
static void add_feature(const struct asked *asked, Chunk *chunk)
{
    const char *feature = asked->resource->value;
    if (is_no(feature))
        return;
    if (is_yes(feature))
        feature = *asked->target ? asked->target : asked->resource->name;
    if (!*chunk->constraint)
        chunk->constraint = arena_strdup(asked->arena, feature);
    else if (strchr(chunk->constraint, '|') || strchr(feature, '|'))
        chunk->constraint = arena_printf(asked->arena, "(%s)&(%s)", chunk->constraint, feature);
    else
        chunk->constraint = arena_printf(asked->arena, "%s&%s", chunk->constraint, feature);
}

static enum err_code apply_to_chunk(const struct asked *asked, Chunk *chunk, struct err *err)
{
    uint64_t mib = asked->resource->mib;
    switch (asked->meaning) {
    case MEANING__MEANS_MEMORY:
        raise_memory(chunk, MEMORY_BASIS__PER_NODE, mib);
        return check_size(asked, err);
    case MEANING__MEANS_MEMORY_PER_CPU:
        raise_memory(chunk, MEMORY_BASIS__PER_CPU, mib);
        return check_size(asked, err);
    case MEANING__MEANS_TMP:
        chunk->tmp_mib = GREATER(chunk->tmp_mib, mib);
        return check_size(asked, err);
    case MEANING__MEANS_GPUS:
    case MEANING__MEANS_GPUS_PER_TASK:
        return add_gpus(asked, chunk, err);
    case MEANING__MEANS_GPU_TYPE:
        gpus_of(asked, chunk)->type = asked->resource->value;
        return ERR_NONE;
    case MEANING__MEANS_CPUS_PER_TASK:
        return read_count(asked, &chunk->cpus_per_task, err);
    case MEANING__MEANS_FEATURE:
        add_feature(asked, chunk);
        if (strlen(chunk->constraint) > LIMIT_NAME_BYTES)
            return err_set(err, ERR_TOO_BIG, "the features pass the limit of %d bytes",
                           LIMIT_NAME_BYTES);
        return ERR_NONE;
    default:
        return err_set(err, ERR_INVALID, "its meaning is not known");
    }
}

static enum err_code add_licence(const struct asked *asked, struct err *err)
{
    Licence *licence = wire_new(asked->arena, &licence__descriptor);
    licence->name =
        arena_strdup(asked->arena, *asked->target ? asked->target : asked->resource->name);
    licence->for_each_task = asked->meaning == MEANING__MEANS_LICENCE_PER_TASK;
    TRY(read_count(asked, &licence->count, err));
    Resources *resources = asked->request->resources;
    if (licence->count)
        APPEND(asked->arena, resources->licences, resources->n_licences, licence);
    return ERR_NONE;
}

static enum err_code apply(const struct asked *asked, struct err *err)
{
    const NamedResource *resource = asked->resource;
    Resources *resources = asked->request->resources;
    switch (asked->meaning) {
    case MEANING__MEANS_MEMORY_IN_ALL:
        resources->total_memory_mib = GREATER(resources->total_memory_mib, resource->mib);
        return check_size(asked, err);
    case MEANING__MEANS_LICENCE:
    case MEANING__MEANS_LICENCE_PER_TASK:
        return add_licence(asked, err);
    case MEANING__MEANS_TIME:
        asked->request->time_limit_s = resource->seconds;
        return resource->seconds
                   ? ERR_NONE
                   : err_set(err, ERR_INVALID, "'%.60s' is not a time", resource->value);
    case MEANING__MEANS_EXCLUSIVE:
        resources->exclusive |= !is_no(resource->value);
        return ERR_NONE;
    case MEANING__MEANS_PARTITION:
        resources->n_partitions = 0;
        APPEND(asked->arena, resources->partitions, resources->n_partitions, resource->value);
        return ERR_NONE;
    case MEANING__MEANS_FILESYSTEMS:
        if (resources->n_filesystems == 0)
            filesystems_ask_for(resources, resource->value, asked->arena);
        return ERR_NONE;
    case MEANING__MEANS_QOS:
        asked->request->qos = resource->value;
        return ERR_NONE;
    default:
        for (size_t i = 0; i < resources->n_chunks; i++)
            if (!resource->chunk || resource->chunk == i + 1)
                TRY(apply_to_chunk(asked, resources->chunks[i], err));
        return ERR_NONE;
    }
}

static bool has_feature(const struct site *site, const char *name)
{
    for (size_t i = 0; i < site->node_count; i++) {
        const Hardware *hardware = site->nodes[i].hardware;
        if (strings_contain(hardware->features, hardware->n_features, name))
            return true;
    }
    return false;
}

static enum err_code find_meaning(const struct site *site, struct asked *asked, struct err *err)
{
    const NamedResource *resource = asked->resource;
    struct spelling spelling = {.typed = resource->name};
    for (size_t i = 0; i < site->resource_name_count; i++) {
        const ResourceName *name = site->resource_names[i];
        if (strcmp(name->name, resource->name) == 0) {
            asked->meaning = name->meaning;
            asked->target = name->target;
            return ERR_NONE;
        }
    }
    if (resource->usual <= MEANING__MEANS_NOTHING &&
        site_find_licence(site, resource->name) != SITE_NOT_FOUND)
        asked->meaning = MEANING__MEANS_LICENCE;
    else if (resource->usual)
        asked->meaning = resource->usual;
    else if ((is_yes(resource->value) || is_no(resource->value)) &&
             has_feature(site, resource->name))
        asked->meaning = MEANING__MEANS_FEATURE;
    if (asked->meaning)
        return ERR_NONE;
    for (size_t i = 0; i < site->resource_name_count; i++)
        spelling_offer(&spelling, site->resource_names[i]->name);
    if (spelling_is_close(&spelling))
        return err_set(err, ERR_NO_SUCH_RESOURCE,
                       "unknown resource \"%.60s\"; did you mean \"%s\"?", resource->name,
                       spelling.nearest);
    return err_set(err, ERR_NO_SUCH_RESOURCE,
                   "unknown resource \"%.60s\"; an administrator can give it a meaning under "
                   "resource_names in the site file",
                   resource->name);
}

/* A type alone asks for one, and for none beside a count of 0. */
static void settle_gpus(Chunk *chunk)
{
    if (chunk->n_gres == 1 && chunk->gres[0]->count == UNSAID)
        chunk->gres[0]->count = 1;
    else if (chunk->n_gres == 1 && chunk->gres[0]->count == 0)
        chunk->n_gres = 0;
}

enum err_code resource_names_apply(const struct site *site, JobRequest *request,
                                   struct arena *arena, char ***notices, size_t *notice_count,
                                   struct err *err)
{
    if (request->n_named_resources > LIMIT_NAMED_RESOURCES)
        return err_set(err, ERR_TOO_BIG, "the job names %zu resources, and the limit is %d",
                       request->n_named_resources, LIMIT_NAMED_RESOURCES);
    size_t for_every_chunk = 0;
    for (size_t i = 0; i < request->n_named_resources; i++) {
        for_every_chunk += request->named_resources[i]->chunk ? 0 : request->resources->n_chunks;
        if (for_every_chunk > MOST_APPLICATIONS)
            return err_set(err, ERR_TOO_BIG, "its resources times its chunks pass the limit of %d",
                           MOST_APPLICATIONS);
        struct asked asked = {request->named_resources[i], .target = "", request, arena};
        TRY(find_meaning(site, &asked, err));
        if (asked.meaning == MEANING__MEANS_NOTHING)
            ARENA_PUSH(arena, *notices, *notice_count,
                       arena_printf(arena, "the resource %.60s is ignored on this cluster",
                                    asked.resource->name));
        else if (apply(&asked, err))
            return err_prefix(err, "the resource %.60s", asked.resource->name);
    }
    for (size_t i = 0; request->n_named_resources > 0 && i < request->resources->n_chunks; i++)
        settle_gpus(request->resources->chunks[i]);
    return ERR_NONE;
}
