/* record_cluster.c - the attributes of a queue, the server and a node. */
#include <inttypes.h>

#include "base/strlist.h"
#include "dialect/pbs/record.h"
#include "model/gpus.h"

static void put_counts(struct pbs_record *record, const struct pbs_view *view,
                       const struct pbs_state_counts *counts)
{
    bool is_pro = view->flavour == DIALECT__PBS_PRO;
    const size_t *of = counts->of;
    pbs_put_number(record, "total_jobs", (int64_t)(counts->unfinished + of['C']));
    pbs_put(record, "state_count",
            "Transit:0 Queued:%zu Held:%zu Waiting:%zu Running:%zu Exiting:%zu %s:%zu", of['Q'],
            of['H'], of['W'], of['R'] + of['S'], of['E'], is_pro ? "Begun" : "Complete",
            of[is_pro ? 'B' : 'C']);
}

void pbs_describe_queue(struct pbs_record *record, const struct pbs_view *view,
                        const PartitionInfo *queue, const struct pbs_state_counts *counts)
{
    record->name = queue->name;
    pbs_put(record, "queue_type", "Execution");
    pbs_put_number(record, "Priority", queue->priority);
    put_counts(record, view, counts);
    if (queue->max_nodes)
        pbs_put_number(record, "resources_max.nodect", queue->max_nodes);
    pbs_put_duration(record, "resources_max.walltime", queue->max_time_s);
    if (queue->min_nodes)
        pbs_put_number(record, "resources_min.nodect", queue->min_nodes);
    if (queue->min_time_s)
        pbs_put_duration(record, "resources_min.walltime", queue->min_time_s);
    if (queue->default_time_s)
        pbs_put_duration(record, "resources_default.walltime", queue->default_time_s);
    AUTO_BUF struct buf names = {0};
    strings_join(&names, queue->allowed_users, queue->n_allowed_users, ",");
    pbs_put_buf(record, "acl_users", &names);
    strings_join(&names, queue->allowed_groups, queue->n_allowed_groups, ",");
    pbs_put_buf(record, "acl_groups", &names);
    pbs_put(record, "enabled", "True");
    pbs_put(record, "started", "True");
}

void pbs_describe_server(struct pbs_record *record, const struct pbs_view *view,
                         const ClusterInfo *cluster, const struct pbs_state_counts *counts)
{
    record->name = view->server;
    pbs_put(record, "server_state", "Active");
    pbs_put(record, "scheduling", "True");
    put_counts(record, view, counts);
    for (size_t i = 0; i < cluster->n_partitions; i++) {
        if (cluster->partitions[i]->is_default) {
            pbs_put(record, "default_queue", "%s", cluster->partitions[i]->name);
            break;
        }
    }
    int64_t cpus = 0;
    for (size_t i = 0; i < cluster->n_nodes; i++)
        cpus += cluster->nodes[i]->used_cpus;
    pbs_put_number(record, "resources_assigned.ncpus", cpus);
    pbs_put(record, "pbs_version", "%s", pbs_version(view->flavour));
}

const char *pbs_node_state(const struct pbs_view *view, const NodeInfo *node)
{
    bool is_down = node->status->down || !node->responding;
    if (node->status->drained || node->maintenance)
        return is_down ? "down,offline" : "offline";
    if (is_down)
        return "down";
    if (node->used_cpus < node->cpus)
        return "free";
    return view->flavour == DIALECT__PBS_PRO ? "job-busy" : "job-exclusive";
}

static void put_amounts(struct pbs_record *record, const NodeInfo *node, struct buf *features)
{
    pbs_put_buf(record, "resources_available.features", features);
    pbs_put(record, "resources_available.host", "%s", record->name);
    pbs_put(record, "resources_available.mem", "%" PRIu64 "kb", node->memory_mib * 1024);
    pbs_put_number(record, "resources_available.ncpus", node->cpus);
    pbs_put_number(record, "resources_available.ngpus", (int64_t)node->n_gpu_types);
    pbs_put(record, "resources_available.vnode", "%s", record->name);
    pbs_put(record, "resources_assigned.mem", "%" PRIu64 "kb", node->used_memory_mib * 1024);
    pbs_put_number(record, "resources_assigned.ncpus", node->used_cpus);
    pbs_put_number(record, "resources_assigned.ngpus", (int64_t)gpu_set_count(node->used_gpus));
}

void pbs_describe_node(struct pbs_record *record, const struct pbs_view *view, const NodeInfo *node,
                       const char *jobs)
{
    AUTO_BUF struct buf features = {0};
    strings_join(&features, node->features, node->n_features, ",");
    record->name = node->status->name;
    if (view->flavour == DIALECT__PBS_PRO) {
        pbs_put(record, "Mom", "%s", record->name);
        pbs_put(record, "ntype", "PBS");
        pbs_put(record, "state", "%s", pbs_node_state(view, node));
        pbs_put_number(record, "pcpus", node->cpus);
        pbs_put(record, "jobs", "%s", jobs);
        put_amounts(record, node, &features);
        pbs_put(record, "comment", "%s", node->status->reason);
        pbs_put(record, "sharing", "default_shared");
        return;
    }
    pbs_put(record, "state", "%s", pbs_node_state(view, node));
    pbs_put_number(record, "np", node->cpus);
    pbs_put_buf(record, "properties", &features);
    pbs_put(record, "ntype", "cluster");
    pbs_put(record, "jobs", "%s", jobs);
    pbs_put(record, "status", "ncpus=%u,physmem=%" PRIu64 "kb,availmem=%" PRIu64 "kb,opsys=linux",
            node->cpus, node->memory_mib * 1024,
            (node->memory_mib - LESSER(node->used_memory_mib, node->memory_mib)) * 1024);
    pbs_put(record, "note", "%s", node->status->reason);
    if (node->n_gpu_types)
        pbs_put_number(record, "gpus", (int64_t)node->n_gpu_types);
}
