/* node_list.c - nodes and partitions, as they are listed. */
#include <string.h>

#include "base/hostlist.h"
#include "core/jobs/parts.h"
#include "core/nodes/berths.h"
#include "core/nodes/fitness.h"
#include "core/nodes/nodes.h"
#include "core/reservations/reservations.h"
#include "core/storage/mounts.h"
#include "model/wire.h"

/* Alike nodes mostly lie together, with a few in some other state among them. */
enum {
    MODELS_TRIED = 4,
    LOOK_AHEAD = 8,
};

NodeInfo *node_describe(const struct core *core, size_t position, struct arena *arena)
{
    const struct site_node *declared = &core->site->nodes[position];
    const struct node *node = &core->nodes[position];
    NodeInfo *info = wire_new(arena, &node_info__descriptor);
    info->status = arena_copy(arena, node->status, sizeof *node->status);
    info->status->incarnation = "";
    fitness_describe(core, node, info->status, arena);
    mounts_describe_node(core, position, info, arena);
    berths_describe(core, node, info, arena);
    reservations_describe_node(core, position, info);
    info->found = node->found;
    info->responding = node->agent != 0;
    info->cpus = declared->cpus;
    info->sockets = declared->sockets;
    info->cores_per_socket = declared->cores_per_socket;
    info->threads_per_core = declared->threads_per_core;
    info->memory_mib = declared->memory_mib;
    info->features = declared->features;
    info->n_features = declared->feature_count;
    info->used_cpus = (uint32_t)(declared->cpus - core->pool->free[position].cpus);
    info->used_memory_mib = declared->memory_mib - (uint64_t)core->pool->free[position].memory_mib;
    info->tmp_mib = declared->hardware->tmp_mib;
    for (size_t i = 0; i < declared->hardware->n_gpus; i++)
        ARENA_PUSH(arena, info->gpu_types, info->n_gpu_types, declared->hardware->gpus[i]->type);
    info->used_gpus = gpu_set_all(info->n_gpu_types) & ~core->pool->free[position].gpus;
    info->job_count = node->jobs->len;
    info->condo = declared->condo ? (char *)declared->condo->name : "";
    info->guest_cpus = (uint32_t)node->guest_cpus;
    return info;
}

static void note_guests_rule(const PreemptRule *rule, PartitionInfo *info, struct arena *arena)
{
    static const int harshness[] = {
        [PREEMPT_MODE__PREEMPT_REQUEUE] = 1, [PREEMPT_MODE__PREEMPT_CANCEL] = 2};
    if (!info->guests_rule)
        info->guests_rule = wire_copy(arena, rule);
    PreemptRule *worst = info->guests_rule;
    if (harshness[rule->mode] > harshness[worst->mode])
        worst->mode = rule->mode;
    worst->grace_s = LESSER(worst->grace_s, rule->grace_s);
    worst->min_run_s = LESSER(worst->min_run_s, rule->min_run_s);
}

/* `chosen` is NULL for all nodes. */
static void list_members(const struct bitmap *members, const struct bitmap *chosen,
                         PartitionInfo *info, struct arena *arena)
{
    uint32_t rank = 0;
    BITMAP_FOR_EACH (node, chosen ? chosen : members) {
        if (!chosen || bitmap_has(members, node))
            ARENA_PUSH(arena, info->nodes, info->n_nodes, chosen ? rank : (uint32_t)node);
        rank++;
    }
}

static PartitionInfo *describe_partition(const struct site *site, size_t position,
                                         const struct bitmap *chosen, struct arena *arena)
{
    const struct site_partition *partition = &site->partitions[position];
    PartitionInfo *info = wire_new(arena, &partition_info__descriptor);
    info->name = (char *)partition->name;
    info->is_default = partition->is_default;
    info->min_time_s = partition->min_time_s;
    info->min_nodes = partition->min_nodes;
    info->max_nodes = partition->max_nodes;
    info->priority = partition->priority;
    info->whole_nodes = partition->whole_nodes;
    info->is_guest = partition->is_guest;
    info->condo = partition->condo ? (char *)partition->condo->name : "";
    const struct site_people *people =
        partition->condo ? &partition->condo->owners : &partition->submitters;
    info->allowed_users = people->users;
    info->n_allowed_users = people->user_count;
    info->allowed_groups = people->groups;
    info->n_allowed_groups = people->group_count;
    for (size_t i = 0; partition->is_guest && i < site->condo_count; i++)
        if (bitmap_overlaps(site->condos[i].nodes, partition->nodes))
            note_guests_rule(&site->condos[i].rule, info, arena);
    info->default_time_s = partition->default_time_s;
    info->max_time_s = partition->max_time_s;
    info->default_memory_per_cpu_mib = partition->default_memory_per_cpu_mib;
    list_members(partition->nodes, chosen, info, arena);
    return info;
}

static LicenceInfo *describe_licence(const struct core *core, size_t position, struct arena *arena)
{
    LicenceInfo *info = wire_new(arena, &licence_info__descriptor);
    info->name = (char *)core->site->licences[position].name;
    info->total = core->site->licences[position].count;
    info->used = (uint32_t)(info->total - core->pool->licences[position]);
    return info;
}

static void describe_switches(const struct site *site, const struct bitmap *chosen,
                              ClusterInfo *cluster, struct arena *arena)
{
    for (size_t i = 0; i < site->switch_count; i++) {
        const struct site_switch *declared = &site->switches[i];
        SwitchInfo *info = wire_new(arena, &switch_info__descriptor);
        info->name = (char *)declared->name;
        info->level = (uint32_t)declared->level;
        if (declared->parent != SITE_NOT_FOUND)
            info->parent = (char *)site->switches[declared->parent].name;
        ARENA_PUSH(arena, cluster->switches, cluster->n_switches, info);
    }
    for (size_t n = 0, place = 0; n < site->node_count; n++) {
        if (chosen && !bitmap_has(chosen, n))
            continue;
        for (size_t at = site->nodes[n].island; at != SITE_NOT_FOUND;
             at = site->switches[at].parent) {
            SwitchInfo *info = cluster->switches[at];
            ARENA_PUSH(arena, info->nodes, info->n_nodes, (uint32_t)place);
        }
        place++;
    }
}

struct node_lister {
    const struct core *core;
    const ListCluster *asked;
    ClusterInfo *cluster;
    struct arena *arena;
    struct buf names;
    uint32_t recent[MODELS_TRIED]; /* models, the last used first */
};

static bool are_same_names(char *const *a, char *const *b, size_t count)
{
    return count == 0 || memcmp(a, b, count * sizeof *a) == 0;
}

/* Most nodes have the very bits of their model, which is far sooner shown than that every field is
 * equal. */
static bool is_like(const NodeInfo *model, const NodeInfo *info)
{
    union {
        NodeInfo info;
        char bits[sizeof(NodeInfo)];
    } same;
    memcpy(same.bits, info, sizeof same.bits);
    same.info.status = model->status;
    same.info.filesystems = model->filesystems;
    same.info.gpu_types = model->gpu_types;
    if (memcmp(same.bits, (const char *)model, sizeof same.bits) == 0 &&
        are_same_names(model->filesystems, info->filesystems, info->n_filesystems) &&
        are_same_names(model->gpu_types, info->gpu_types, info->n_gpu_types))
        return wire_compare(model->status, info->status) == 0;
    return wire_compare(model, info) == 0;
}

static NodeInfo *describe_as_asked(const struct node_lister *lister, size_t position,
                                   struct arena *arena)
{
    NodeInfo *info = node_describe(lister->core, position, arena);
    if (lister->asked->extent != LIST_CLUSTER__EXTENT__EVERYTHING)
        info->found = NULL;
    return info;
}

/* Takes out what the columns hold. */
static NodeInfo *strip(NodeInfo *info)
{
    info->status->name = (char *)protobuf_c_empty_string;
    info->used_cpus = info->job_count = info->guest_cpus = 0;
    info->used_memory_mib = info->used_gpus = 0;
    return info;
}

/* It is added if there is none. */
static uint32_t find_model(struct node_lister *lister, size_t position, const NodeInfo *info)
{
    ClusterInfo *cluster = lister->cluster;
    size_t known = LESSER(cluster->n_nodes, MODELS_TRIED);
    size_t at = 0;
    while (at < known && !is_like(cluster->nodes[lister->recent[at]], info))
        at++;
    uint32_t model = at < known ? lister->recent[at] : (uint32_t)cluster->n_nodes;
    if (at == known)
        ARENA_PUSH(lister->arena, cluster->nodes, cluster->n_nodes,
                   strip(describe_as_asked(lister, position, lister->arena)));
    memmove(lister->recent + 1, lister->recent, LESSER(at, MODELS_TRIED - 1) * sizeof model);
    return lister->recent[0] = model;
}

static FoldedNodes *new_columns(size_t count, struct arena *arena)
{
    FoldedNodes *folded = wire_new(arena, &folded_nodes__descriptor);
    folded->models = arena_alloc(arena, count * sizeof *folded->models);
    folded->used_cpus = arena_alloc(arena, count * sizeof *folded->used_cpus);
    folded->used_memory_mib = arena_alloc(arena, count * sizeof *folded->used_memory_mib);
    folded->used_gpus = arena_alloc(arena, count * sizeof *folded->used_gpus);
    folded->job_counts = arena_alloc(arena, count * sizeof *folded->job_counts);
    folded->guest_cpus = arena_alloc(arena, count * sizeof *folded->guest_cpus);
    return folded;
}

static void fold(struct node_lister *lister, size_t position)
{
    AUTO_ARENA struct arena scratch = {0};
    NodeInfo *info = describe_as_asked(lister, position, &scratch);
    FoldedNodes *folded = lister->cluster->folded;
    buf_add_with_nul(&lister->names, info->status->name);
    folded->used_cpus[folded->n_used_cpus++] = info->used_cpus;
    folded->used_memory_mib[folded->n_used_memory_mib++] = info->used_memory_mib;
    folded->used_gpus[folded->n_used_gpus++] = info->used_gpus;
    folded->job_counts[folded->n_job_counts++] = info->job_count;
    folded->guest_cpus[folded->n_guest_cpus++] = info->guest_cpus;
    folded->models[folded->n_models++] = find_model(lister, position, strip(info));
}

/* These lie all over the heap, and waiting for them was most of a large listing's time. */
static void prefetch(const struct node *node)
{
    __builtin_prefetch(node->jobs);
    __builtin_prefetch(node->status);
    __builtin_prefetch(&node->status->reboot);
    __builtin_prefetch(node->status + 1); /* its name */
}

static void list_nodes(struct node_lister *lister, const struct bitmap *chosen)
{
    ClusterInfo *cluster = lister->cluster;
    size_t count = lister->core->site->node_count;
    if (lister->asked->folded)
        cluster->folded = new_columns(chosen ? bitmap_count(chosen) : count, lister->arena);
    for (size_t n = 0; n < count; n++) {
        if (chosen && !bitmap_has(chosen, n))
            continue;
        prefetch(&lister->core->nodes[LESSER(n + LOOK_AHEAD, count - 1)]);
        if (cluster->folded)
            fold(lister, n);
        else
            ARENA_PUSH(lister->arena, cluster->nodes, cluster->n_nodes,
                       describe_as_asked(lister, n, lister->arena));
    }
    struct buf *names = &lister->names;
    if (cluster->folded)
        cluster->folded->names =
            (ProtobufCBinaryData){names->len, arena_copy(lister->arena, names->data, names->len)};
    buf_free(names);
}

/* NULL for all. A name that is no node's is passed over, for the command to report. */
static struct bitmap *choose_nodes(const struct site *site, const ListCluster *asked)
{
    if (asked->extent != LIST_CLUSTER__EXTENT__NO_NODES && !*asked->nodes)
        return NULL;
    struct bitmap *chosen = bitmap_new(site->node_count);
    AUTO_STRLIST struct strlist names = {0};
    struct err err;
    if (asked->extent == LIST_CLUSTER__EXTENT__NO_NODES ||
        hostlist_expand(asked->nodes, &names, &err))
        return chosen;
    for (size_t i = 0; i < names.count; i++) {
        size_t node = site_find_node(site, names.items[i]);
        if (node != SITE_NOT_FOUND)
            bitmap_set(chosen, node, true);
    }
    return chosen;
}

ClusterInfo *nodes_describe(const struct core *core, const ListCluster *asked, struct arena *arena)
{
    static const ListCluster everything = LIST_CLUSTER__INIT;
    asked = asked ? asked : &everything;
    ClusterInfo *cluster = wire_new(arena, &cluster_info__descriptor);
    cluster->name = (char *)core->site->cluster;
    AUTO_FREE struct bitmap *chosen = choose_nodes(core->site, asked);
    list_nodes(&(struct node_lister){core, asked, cluster, arena}, chosen);
    reservations_describe(core, cluster, arena);
    for (size_t p = 0; p < core->site->partition_count; p++)
        ARENA_PUSH(arena, cluster->partitions, cluster->n_partitions,
                   describe_partition(core->site, p, chosen, arena));
    for (size_t i = 0; i < core->site->licence_count; i++)
        ARENA_PUSH(arena, cluster->licences, cluster->n_licences, describe_licence(core, i, arena));
    for (size_t i = 0; i < core->site->resource_name_count; i++)
        ARENA_PUSH(arena, cluster->resource_names, cluster->n_resource_names,
                   wire_copy(arena, core->site->resource_names[i]));
    if (asked->extent == LIST_CLUSTER__EXTENT__BRIEFEST)
        return cluster;
    parts_describe_environments(core->site, cluster, arena);
    if (asked->extent != LIST_CLUSTER__EXTENT__NO_NODES)
        describe_switches(core->site, chosen, cluster, arena);
    return cluster;
}
