#include "core/listing/node_list.h"

#include <string.h>

#include "core/nodes/berths.h"
#include "core/nodes/fitness.h"
#include "core/reservations/reservations.h"
#include "core/storage/mounts.h"
#include "model/wire.h"

/* Alike nodes mostly lie together, with a few in some other state among them. */
enum {
    MODELS_TRIED = 4,
    LOOK_AHEAD = 8,
};

struct whole_node {
    NodeInfo info;
    NodeStatus status;
};

static NodeInfo *describe_in(struct whole_node *room, const struct core *core, size_t position,
                             struct arena *arena)
{
    static const NodeInfo blank = NODE_INFO__INIT;
    const struct site_node *declared = &core->site->nodes[position];
    const struct node *node = &core->nodes[position];
    NodeInfo *info = memcpy(&room->info, &blank, sizeof blank);
    info->status = memcpy(&room->status, node->status_kind, sizeof room->status);
    info->status->name = (char *)declared->name;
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

NodeInfo *node_describe(const struct core *core, size_t position, struct arena *arena)
{
    return describe_in(arena_alloc(arena, sizeof(struct whole_node)), core, position, arena);
}

struct node_lister {
    const struct core *core;
    const ListCluster *asked;
    ClusterInfo *cluster;
    struct arena *arena;
    struct buf names;
    uint32_t recent[MODELS_TRIED]; /* models, the last used first */
};

static bool have_same_bits(const void *a, const void *b, size_t size)
{
    return memcmp(a, b, size) == 0;
}

static bool are_same_names(char *const *a, char *const *b, size_t count)
{
    return count == 0 || have_same_bits(a, b, count * sizeof *a);
}

/* Most nodes have the very bits of their model, which is far sooner shown than that every field is
 * equal. */
static bool is_like(NodeInfo *model, const NodeInfo *info)
{
    NodeInfo same;
    memcpy(&same, info, sizeof same);
    same.status = model->status;
    same.filesystems = model->filesystems;
    same.gpu_types = model->gpu_types;
    if (have_same_bits(model, &same, sizeof same) &&
        have_same_bits(model->status, info->status, sizeof *info->status) &&
        are_same_names(model->filesystems, info->filesystems, info->n_filesystems) &&
        are_same_names(model->gpu_types, info->gpu_types, info->n_gpu_types))
        return true;
    if (wire_compare(model, info) != 0)
        return false;
    /* Each line of the site file has its own copy, and the next nodes are of this one's. */
    model->features = info->features;
    return true;
}

static NodeInfo *cut_to_extent(const struct node_lister *lister, NodeInfo *info)
{
    if (lister->asked->extent != LIST_CLUSTER__EXTENT__EVERYTHING)
        info->found = NULL;
    return info;
}

static NodeInfo *describe_as_asked(const struct node_lister *lister, size_t position)
{
    return cut_to_extent(lister, node_describe(lister->core, position, lister->arena));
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
                   strip(describe_as_asked(lister, position)));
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
    struct whole_node room;
    NodeInfo *info = cut_to_extent(lister, describe_in(&room, lister->core, position, &scratch));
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
    __builtin_prefetch(&node->status->reboot);
    __builtin_prefetch(&node->status->quarantine);
}

void node_list_fill(const struct core *core, const ListCluster *asked, const struct bitmap *chosen,
                    ClusterInfo *cluster, struct arena *arena)
{
    struct node_lister lister = {core, asked, cluster, arena};
    size_t count = core->site->node_count;
    if (asked->folded)
        cluster->folded = new_columns(chosen ? bitmap_count(chosen) : count, arena);
    for (size_t n = 0; n < count; n++) {
        if (chosen && !bitmap_has(chosen, n))
            continue;
        prefetch(&core->nodes[LESSER(n + LOOK_AHEAD, count - 1)]);
        if (cluster->folded)
            fold(&lister, n);
        else
            ARENA_PUSH(arena, cluster->nodes, cluster->n_nodes, describe_as_asked(&lister, n));
    }
    struct buf *names = &lister.names;
    if (cluster->folded)
        cluster->folded->names =
            (ProtobufCBinaryData){names->len, arena_copy(arena, names->data, names->len)};
    buf_free(names);
}
