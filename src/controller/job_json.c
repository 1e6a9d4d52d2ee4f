#include "controller/job_json.h"

#include <glib.h>
#include <string.h>

#include "model/chunks.h"
#include "model/components.h"
#include "model/gpus.h"
#include "model/job.h"
#include "model/request_member.h"
#include "model/wire.h"
#include "sheet/unicode.h"

static const char *const memory_words[] = {
    [MEMORY_BASIS__MEMORY_BASIS_DEFAULT] = "default",
    [MEMORY_BASIS__PER_NODE] = "node",
    [MEMORY_BASIS__PER_CPU] = "cpu",
    [MEMORY_BASIS__WHOLE_NODE] = "whole_node",
    [MEMORY_BASIS__PER_GPU] = "gpu",
};

static const char *const gpu_words[] = {
    [GRES_BASIS__ON_EACH_NODE] = "node",
    [GRES_BASIS__FOR_EACH_TASK] = "task",
    [GRES_BASIS__IN_ALL] = "job",
};

struct kind {
    json_t *(*get)(const void *field);
    bool (*set)(void *field, json_t *value, struct arena *arena); /* false if it will not do */
    const char *takes;
};

static bool is_within(const json_t *value, int64_t least, int64_t most)
{
    return json_is_integer(value) && json_integer_value(value) >= least &&
           json_integer_value(value) <= most;
}

#define NUMBER_KIND(name, type, least, most, takes) \
    static json_t *get_##name(const void *field) \
    { \
        return json_integer((json_int_t) * (const type *)field); \
    } \
    static bool set_##name(void *field, json_t *value, UNUSED struct arena *arena) \
    { \
        *(type *)field = (type)json_integer_value(value); \
        return is_within(value, least, most); \
    } \
    static const struct kind name = {get_##name, set_##name, takes}

NUMBER_KIND(count, uint32_t, 0, LIMIT_COUNT, "a count");
NUMBER_KIND(size, uint64_t, 0, INT32_MAX, "a number of MiB");
NUMBER_KIND(seconds, int64_t, TIME_UNLIMITED, INT64_MAX, "a number of seconds, or -1");
NUMBER_KIND(niceness, int32_t, INT32_MIN, INT32_MAX, "a whole number");

static json_t *get_text(const void *field)
{
    return unicode_json(*(char *const *)field);
}

static bool set_text(void *field, json_t *value, struct arena *arena)
{
    if (json_is_string(value))
        *(char **)field = arena_strdup(arena, json_string_value(value));
    return json_is_string(value);
}

static json_t *get_flag(const void *field)
{
    return json_boolean(*(const protobuf_c_boolean *)field);
}

static bool set_flag(void *field, json_t *value, UNUSED struct arena *arena)
{
    *(protobuf_c_boolean *)field = json_is_true(value);
    return json_is_boolean(value);
}

/* `word_count` if it is none of them. */
static size_t find_word(const char *const *words, size_t word_count, const char *word)
{
    size_t at = 0;
    while (at < word_count && g_strcmp0(words[at], word) != 0)
        at++;
    return at;
}

static json_t *get_memory_basis(const void *field)
{
    size_t basis = *(const MemoryBasis *)field;
    return json_string(memory_words[basis < COUNT_OF(memory_words) ? basis : 0]);
}

static bool set_memory_basis(void *field, json_t *value, UNUSED struct arena *arena)
{
    size_t basis = find_word(memory_words, COUNT_OF(memory_words), json_string_value(value));
    *(MemoryBasis *)field = (MemoryBasis)basis;
    return basis < COUNT_OF(memory_words);
}

static json_t *get_partitions(const void *field)
{
    const Resources *resources = field;
    json_t *list = json_array();
    for (size_t i = 0; i < resources->n_partitions; i++)
        json_array_append_new(list, unicode_json(resources->partitions[i]));
    return list;
}

static bool set_partitions(void *field, json_t *list, struct arena *arena)
{
    Resources *resources = field;
    resources->n_partitions = 0;
    for (size_t i = 0; i < json_array_size(list); i++) {
        char *name = NULL;
        if (!set_text(&name, json_array_get(list, i), arena))
            return false;
        ARENA_PUSH(arena, resources->partitions, resources->n_partitions, name);
    }
    return json_is_array(list);
}

static json_t *get_gpus(const void *field)
{
    const Chunk *chunk = field;
    json_t *list = json_array();
    for (size_t i = 0; i < chunk->n_gres; i++) {
        const Gres *gres = chunk->gres[i];
        json_array_append_new(list, json_pack("{s:o, s:I, s:s}", "type", unicode_json(gres->type),
                                              "count", (json_int_t)gres->count, "per",
                                              gpu_words[gres->basis]));
    }
    return list;
}

static bool set_gpus(void *field, json_t *list, struct arena *arena)
{
    Chunk *chunk = field;
    chunk->n_gres = 0;
    for (size_t i = 0; i < json_array_size(list); i++) {
        const char *type = "";
        const char *per = gpu_words[0];
        json_int_t amount = 0;
        if (json_unpack(json_array_get(list, i), "{s?s, s:I, s?s!}", "type", &type, "count",
                        &amount, "per", &per) < 0)
            return false;
        Gres *gres = wire_new(arena, &gres__descriptor);
        gres->name = GRES_GPU;
        gres->type = arena_strdup(arena, type);
        gres->count = (uint64_t)amount;
        gres->basis = (GresBasis)find_word(gpu_words, COUNT_OF(gpu_words), per);
        if (gres->basis == COUNT_OF(gpu_words))
            return false;
        ARENA_PUSH(arena, chunk->gres, chunk->n_gres, gres);
    }
    return json_is_array(list);
}

/* A name that is listed twice is shown with its sum. */
static json_t *get_licences(const void *field)
{
    const Resources *resources = field;
    json_t *map = json_object();
    for (size_t i = 0; i < resources->n_licences; i++) {
        json_auto_t *valid = unicode_json(resources->licences[i]->name);
        const char *name = json_string_value(valid);
        json_int_t earlier = json_integer_value(json_object_get(map, name));
        json_object_set_new(map, name, json_integer(earlier + resources->licences[i]->count));
    }
    return map;
}

static bool set_licences(void *field, json_t *map, struct arena *arena)
{
    Resources *resources = field;
    resources->n_licences = 0;
    for (void *at = json_object_iter(map); at; at = json_object_iter_next(map, at)) {
        Licence *licence = wire_new(arena, &licence__descriptor);
        licence->name = arena_strdup(arena, json_object_iter_key(at));
        if (!set_count(&licence->count, json_object_iter_value(at), arena))
            return false;
        ARENA_PUSH(arena, resources->licences, resources->n_licences, licence);
    }
    return json_is_object(map);
}

static json_t *describe_size(struct job_size least)
{
    return json_pack("{s:I, s:I, s:I, s:I}", "nodes", (json_int_t)least.nodes, "tasks",
                     (json_int_t)least.tasks, "cpus", (json_int_t)least.cpus, "gpus",
                     (json_int_t)least.gpus);
}

static json_t *get_least(const void *field)
{
    return describe_size(job_requested_size(field));
}

static json_t *get_parts(const void *field)
{
    const Resources *resources = field;
    json_t *parts = json_array();
    for (size_t i = 0; i < resources->n_chunks; i++) {
        Resources own =
            components_count(resources) ? component_resources(resources, i) : *resources;
        Chunk chunk = resources_chunk(resources, i);
        json_array_append_new(parts, json_pack("{s:I, s:o, s:o}", "copies",
                                               (json_int_t)GREATER(chunk.copies, 1), "partitions",
                                               get_partitions(&own), "least",
                                               describe_size(job_chunk_size(&chunk))));
    }
    return parts;
}

static const struct kind text = {get_text, set_text, "text"};
static const struct kind flag = {get_flag, set_flag, "true or false"};
static const struct kind memory_basis = {get_memory_basis, set_memory_basis,
                                         "node, cpu, gpu, whole_node or default"};
static const struct kind partitions = {get_partitions, set_partitions, "a list of names"};
static const struct kind gpus = {get_gpus, set_gpus,
                                 "a list of {type, count, per}, where per is node, task or job"};
static const struct kind licences = {get_licences, set_licences, "names with counts"};
static const struct kind fixed_text = {get_text};
static const struct kind fixed_flag = {get_flag};
static const struct kind least_size = {get_least};
static const struct kind part_list = {get_parts};

/* clang-format off */
#define REQUEST(member, kind) {#member, &(kind), IN_REQUEST, offsetof(JobRequest, member)}
#define RESOURCES(member, kind) {#member, &(kind), IN_RESOURCES, offsetof(Resources, member)}
#define CHUNK(member, kind) {#member, &(kind), IN_CHUNK, offsetof(Chunk, member)}
#define BATCH(member, kind) {#member, &(kind), IN_BATCH, offsetof(Batch, member)}
/* clang-format on */

static const struct key {
    const char *name;
    const struct kind *kind;
    enum request_part part;
    size_t offset;
} keys[] = {
    REQUEST(name, text),
    REQUEST(account, text),
    REQUEST(qos, text),
    REQUEST(comment, text),
    REQUEST(wckey, text),
    REQUEST(mail_to, text),
    REQUEST(time_limit_s, seconds),
    REQUEST(nice, niceness),
    REQUEST(no_requeue, flag),
    {"partitions", &partitions, IN_RESOURCES},
    {"licences", &licences, IN_RESOURCES},
    RESOURCES(required_nodes, text),
    RESOURCES(excluded_nodes, text),
    RESOURCES(reservation, text),
    RESOURCES(exclusive, flag),
    CHUNK(constraint, text),
    CHUNK(min_nodes, count),
    CHUNK(max_nodes, count),
    CHUNK(tasks, count),
    CHUNK(tasks_per_node, count),
    CHUNK(cpus_per_task, count),
    CHUNK(min_cpus_per_node, count),
    CHUNK(one_thread_per_core, flag),
    CHUNK(memory_mib, size),
    {"memory_per", &memory_basis, IN_CHUNK, offsetof(Chunk, memory_basis)},
    CHUNK(tmp_mib, size),
    {"gpus", &gpus, IN_CHUNK},
    CHUNK(cpus_per_gpu, count),
    CHUNK(tasks_per_gpu, count),
    {"least", &least_size, IN_RESOURCES},
    {"parts", &part_list, IN_RESOURCES},
    REQUEST(interactive, fixed_flag),
    BATCH(command, fixed_text),
    BATCH(work_folder, fixed_text),
    BATCH(container_image, fixed_text),
};

static void *field_of(const JobRequest *request, const struct key *key)
{
    return request_member(request, key->part, key->offset);
}

json_t *job_json_describe(const JobRequest *request)
{
    json_t *job = json_object();
    for (const struct key *key = keys; key < keys + COUNT_OF(keys); key++)
        json_object_set_new(job, key->name, key->kind->get(field_of(request, key)));
    return job;
}

static enum err_code change(JobRequest *request, const char *name, json_t *value,
                            struct arena *arena, struct err *err)
{
    for (const struct key *key = keys; key < keys + COUNT_OF(keys); key++) {
        if (strcmp(key->name, name) != 0)
            continue;
        if (!key->kind->set)
            return err_set(err, ERR_INVALID, "'%s' cannot be changed", name);
        if (!key->kind->set(field_of(request, key), value, arena))
            return err_set(err, ERR_INVALID, "'%s' takes %s", name, key->kind->takes);
        return ERR_NONE;
    }
    return err_set(err, ERR_INVALID, "a job has no key '%.60s'", name);
}

enum err_code job_json_amend(JobRequest *request, json_t *changes, struct arena *arena,
                             struct err *err)
{
    if (!json_is_object(changes))
        return err_set(err, ERR_INVALID, "'job' must be an object");
    json_auto_t *before = job_json_describe(request);
    for (void *at = json_object_iter(changes); at; at = json_object_iter_next(changes, at)) {
        const char *name = json_object_iter_key(at);
        if (!json_equal(json_object_iter_value(at), json_object_get(before, name)))
            TRY(change(request, name, json_object_iter_value(at), arena, err));
    }
    const Chunk *chunk = request->resources->chunks[0];
    bool counted = chunk->memory_basis != MEMORY_BASIS__MEMORY_BASIS_DEFAULT &&
                   chunk->memory_basis != MEMORY_BASIS__WHOLE_NODE;
    if (chunk->memory_mib && !counted && json_object_get(changes, "memory_mib"))
        return err_set(err, ERR_INVALID, "'memory_mib' needs a 'memory_per' of node, cpu or gpu");
    return ERR_NONE;
}
