#include "cli/sge/offers.h"

#include <fnmatch.h>
#include <string.h>

#include "base/strlist.h"
#include "dialect/sge/places.h"
#include "dialect/sge/resources.h"
#include "dialect/sge/values.h"
#include "model/gpus.h"
#include "model/job.h"

struct wish;
typedef bool offers_fn(const struct wish *wish, const struct sge_instance *instance);

struct wish {
    offers_fn *is_offered;
    const char *text; /* a pattern or a feature */
    uint64_t amount;  /* bytes, seconds or a count; for a feature, 0 if it must be missing */
    struct sge_list hosts;
};

#define OFFERS(name) \
    static bool name(const struct wish *wish, UNUSED const struct sge_instance *instance)

OFFERS(has_memory)
{
    return instance->node->memory_mib << 20 >= wish->amount;
}

OFFERS(has_free_memory)
{
    return instance->node->memory_mib << 20 >=
           wish->amount + (instance->node->used_memory_mib << 20);
}

OFFERS(has_processors)
{
    return instance->node->cpus == wish->amount;
}

OFFERS(has_free_slots)
{
    return instance->node->cpus >= wish->amount + instance->node->used_cpus;
}

OFFERS(has_free_gpus)
{
    return instance->node->n_gpu_types >= wish->amount + gpu_set_count(instance->node->used_gpus);
}

OFFERS(has_gpu_type)
{
    return strings_contain_any_case(instance->node->gpu_types, instance->node->n_gpu_types,
                                    wish->text);
}

OFFERS(has_feature)
{
    return strings_contain(instance->node->features, instance->node->n_features, wish->text) ==
           (wish->amount > 0);
}

OFFERS(has_architecture)
{
    return sge_is_own_architecture(wish->text) || has_feature(wish, instance);
}

OFFERS(has_time)
{
    return instance->queue->max_time_s == TIME_UNLIMITED ||
           (uint64_t)instance->queue->max_time_s >= wish->amount;
}

OFFERS(has_queue)
{
    return fnmatch(wish->text, instance->queue->name, 0) == 0;
}

OFFERS(is_host)
{
    bool names_any = false;
    bool is_named = false;
    for (size_t i = 0; i < wish->hosts.count; i++) {
        const char *pattern = wish->hosts.items[i];
        bool avoids = *pattern == '!';
        bool matches = fnmatch(pattern + avoids, instance->node->status->name, FNM_CASEFOLD) == 0;
        if (avoids && matches)
            return false;
        names_any |= !avoids;
        is_named |= matches;
    }
    return is_named || !names_any;
}

static offers_fn *test_of_meaning(Meaning meaning)
{
    switch (meaning) {
    case MEANING__MEANS_MEMORY:
    case MEANING__MEANS_MEMORY_PER_CPU:
    case MEANING__MEANS_MEMORY_IN_ALL:
        return has_free_memory;
    case MEANING__MEANS_GPUS:
    case MEANING__MEANS_GPUS_PER_TASK:
        return has_free_gpus;
    case MEANING__MEANS_GPU_TYPE:
        return has_gpu_type;
    case MEANING__MEANS_CPUS_PER_TASK:
        return has_free_slots;
    case MEANING__MEANS_FEATURE:
        return has_feature;
    case MEANING__MEANS_TIME:
        return has_time;
    case MEANING__MEANS_PARTITION:
        return has_queue;
    default:
        return NULL;
    }
}

/* NULL if hosts cannot be told apart by it. A site's name may stand for another feature's. */
static offers_fn *find_test(const ClusterInfo *cluster, const char *name, const char **feature)
{
    static offers_fn *const of_kinds[] = {
        [SGE_HARD_TIME] = has_time, [SGE_SOFT_TIME] = has_time,    [SGE_HOSTS] = is_host,
        [SGE_QUEUE] = has_queue,    [SGE_ARCH] = has_architecture,
    };
    *feature = name;
    for (size_t i = 0; i < cluster->n_resource_names; i++) {
        const ResourceName *own = cluster->resource_names[i];
        if (strcmp(own->name, name) == 0 && test_of_meaning(own->meaning)) {
            *feature = *own->target ? own->target : name;
            return test_of_meaning(own->meaning);
        }
    }
    const struct sge_resource *known = sge_find_resource(name);
    if (known)
        return known->kind == SGE_FOR_THE_SITE ? test_of_meaning((Meaning)known->detail)
                                               : of_kinds[known->kind];
    if (strcmp(name, "mem_total") == 0 || strcmp(name, "mt") == 0)
        return has_memory;
    if (strcmp(name, "num_proc") == 0 || strcmp(name, "p") == 0)
        return has_processors;
    for (size_t i = 0; i < cluster->n_nodes; i++)
        if (strings_contain(cluster->nodes[i]->features, cluster->nodes[i]->n_features, name))
            return has_feature;
    return NULL;
}

static enum err_code read_wish(const ClusterInfo *cluster, const char *text, struct wish *wish,
                               struct arena *arena, struct err *err)
{
    static char *const yes[] = {"", "true", "1"};
    static char *const no[] = {"false", "0"};
    char *rest = arena_strdup(arena, text);
    const char *name = strsep(&rest, "=");
    const char *value = rest ? rest : "";
    const char *feature = NULL;
    offers_fn *test = find_test(cluster, name, &feature);
    *wish = (struct wish){test, value, !strings_contain_any_case(no, COUNT_OF(no), value)};
    bool is_boolean = !wish->amount || strings_contain_any_case(yes, COUNT_OF(yes), value);
    if (!test)
        return err_set(err, ERR_NO_SUCH_RESOURCE,
                       "unknown resource \"%.60s\", or one that hosts cannot be chosen by", name);
    if (test == is_host)
        return sge_read_hosts(value, &wish->hosts, arena, err);
    if (test == has_time) {
        int64_t seconds = 0;
        TRY(sge_parse_time(value, &seconds, err));
        wish->amount = (uint64_t)seconds;
    } else if (test == has_feature) {
        wish->text = is_boolean ? feature : value;
    } else if (!is_boolean && test != has_queue && test != has_architecture &&
               test != has_gpu_type) {
        TRY(sge_parse_memory(value, &wish->amount, err));
        wish->amount = LESSER(wish->amount, INT64_MAX);
    }
    return ERR_NONE;
}

enum err_code sge_keep_offering(struct sge_instances *instances, const ClusterInfo *cluster,
                                const struct sge_list *wishes, struct arena *arena, struct err *err)
{
    for (size_t w = 0; w < wishes->count; w++) {
        struct wish wish;
        TRY(read_wish(cluster, wishes->items[w], &wish, arena, err));
        size_t kept = 0;
        for (size_t i = 0; i < instances->count; i++)
            if (wish.is_offered(&wish, &instances->items[i]))
                instances->items[kept++] = instances->items[i];
        instances->count = kept;
    }
    return ERR_NONE;
}
