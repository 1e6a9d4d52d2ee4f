#include "cli/slurm/node_listing.h"

#include "dialect/slurm/json.h"
#include "net/people.h"

struct slurm_listed_node *node_listing_new(const ClusterInfo *cluster, struct arena *arena)
{
    struct slurm_listed_node *nodes = arena_alloc(arena, cluster->n_nodes * sizeof *nodes);
    for (size_t i = 0; i < cluster->n_nodes; i++) {
        const NodeStatus *status = cluster->nodes[i]->status;
        const char *user =
            *status->reason ? arena_strdup(arena, people_user_name(status->reason_uid)) : "";
        nodes[i] = (struct slurm_listed_node){cluster->nodes[i], "", user};
    }
    for (size_t i = 0; i < cluster->n_partitions; i++) {
        const PartitionInfo *partition = cluster->partitions[i];
        for (size_t member = 0; member < partition->n_nodes; member++) {
            const char **names = &nodes[partition->nodes[member]].partitions;
            *names =
                **names ? arena_printf(arena, "%s,%s", *names, partition->name) : partition->name;
        }
    }
    return nodes;
}

void node_listing_print_json(const struct slurm_listed_node *nodes, size_t count)
{
    AUTO_SLURM_JSON struct slurm_json_writer writer = {&slurm_node_json};
    AUTO_BUF struct buf out = {0};
    slurm_json_begin(&out, "nodes");
    for (size_t i = 0; i < count; i++) {
        slurm_json_separate(&out, i);
        slurm_json_open_row(&out, &writer, &nodes[i]);
        buf_add_char(&out, '}');
    }
    slurm_json_end(&out);
    fputs(out.data, stdout);
}
