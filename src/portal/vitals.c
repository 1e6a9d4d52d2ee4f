#include "portal/vitals.h"

#include "base/hostlist.h"

enum err_code vitals_serve(struct exchange *exchange, const struct recipe *recipe)
{
    const Call calls[] = {
        pantry_plain_call(CALL__BODY_PING, &exchange->arena),
        pantry_plain_call(CALL__BODY_READ_STATISTICS, &exchange->arena),
        pantry_plain_call(CALL__BODY_LIST_CLUSTER, &exchange->arena),
        pantry_plain_call(CALL__BODY_LIST_FILESYSTEMS, &exchange->arena),
    };
    return pantry_serve(exchange, recipe, calls, COUNT_OF(calls));
}

struct vitals vitals_of(const struct ingredients *from)
{
    return (struct vitals){from->replies[0]->health, from->replies[1]->statistics,
                           from->replies[2]->cluster, from->replies[3]->filesystem_list};
}

struct load vitals_load(const struct vitals *vitals, const PartitionInfo *partition)
{
    struct load load = {0};
    const ClusterInfo *cluster = vitals->cluster;
    for (size_t i = 0; i < (partition ? partition->n_nodes : cluster->n_nodes); i++) {
        const NodeInfo *node = cluster->nodes[partition ? partition->nodes[i] : i];
        if (!node->vacant) /* a pool's berth, which is no node until it is needed */
            load_add(&load, node);
    }
    return load;
}

size_t vitals_troubled_nodes(const FileSystem *filesystem)
{
    AUTO_STRLIST struct strlist names = {0};
    struct err err;
    for (size_t i = 0; i < filesystem->n_troubles; i++)
        if (filesystem->troubles[i]->state != MOUNT_STATE__MOUNT_UNCHECKED &&
            hostlist_expand(filesystem->troubles[i]->nodes, &names, &err))
            break;
    return names.count;
}
