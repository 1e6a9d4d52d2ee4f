#include "portal/figures.h"

#include "base/hostlist.h"

enum err_code figures_serve(struct exchange *exchange, const struct cache_rule *rule)
{
    Call list_cluster = cache_plain_call(CALL__BODY_LIST_CLUSTER, &exchange->arena);
    list_cluster.list_cluster->extent = LIST_CLUSTER__EXTENT__BRIEF;
    list_cluster.list_cluster->folded = true;
    const Call calls[] = {
        cache_plain_call(CALL__BODY_PING, &exchange->arena),
        cache_plain_call(CALL__BODY_READ_STATISTICS, &exchange->arena),
        list_cluster,
        cache_plain_call(CALL__BODY_LIST_FILESYSTEMS, &exchange->arena),
    };
    return cache_serve(exchange, rule, calls, COUNT_OF(calls));
}

struct figures figures_of(const struct cache_source *from)
{
    return (struct figures){from->replies[0]->health, from->replies[1]->statistics,
                            from->replies[2]->cluster, from->replies[3]->filesystem_list};
}

struct load figures_load(const struct figures *figures, const PartitionInfo *partition)
{
    struct load load = {0};
    const ClusterInfo *cluster = figures->cluster;
    for (size_t i = 0; i < (partition ? partition->n_nodes : cluster->n_nodes); i++) {
        const NodeInfo *node = cluster->nodes[partition ? partition->nodes[i] : i];
        if (!node->vacant) /* a pool's berth, which is no node until it is needed */
            load_add(&load, node);
    }
    return load;
}

size_t figures_troubled_nodes(const FileSystem *filesystem)
{
    AUTO_STRLIST struct strlist names = {0};
    struct err err;
    for (size_t i = 0; i < filesystem->n_troubles; i++)
        if (filesystem->troubles[i]->state != MOUNT_STATE__MOUNT_UNCHECKED &&
            hostlist_expand(filesystem->troubles[i]->nodes, &names, &err))
            break;
    return names.count;
}
