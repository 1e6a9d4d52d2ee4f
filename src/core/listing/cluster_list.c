#include "core/listing/cluster_list.h"

#include "base/hostlist.h"
#include "core/jobs/parts.h"
#include "core/listing/node_list.h"
#include "core/reservations/reservations.h"
#include "model/wire.h"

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

ClusterInfo *cluster_list_make(const struct core *core, const ListCluster *asked,
                               struct arena *arena)
{
    static const ListCluster everything = LIST_CLUSTER__INIT;
    asked = asked ? asked : &everything;
    ClusterInfo *cluster = wire_new(arena, &cluster_info__descriptor);
    cluster->name = (char *)core->site->cluster;
    AUTO_FREE struct bitmap *chosen = choose_nodes(core->site, asked);
    node_list_fill(core, asked, chosen, cluster, arena);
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
