/* nodes.c - the nodes, one by one or as a map, and taking them in and out of service. */
#include <glib.h>
#include <string.h>

#include "api/resources/arguments.h"
#include "api/resources/document.h"
#include "api/resources/listing.h"
#include "api/tables.h"
#include "base/hostlist.h"
#include "cli/calls.h"
#include "cli/own/load.h"
#include "model/gpus.h"
#include "sheet/unicode.h"

/* What a ClusterInfo tells of a node only by way of switches and partitions. */
struct whereabouts {
    int64_t leaf; /* a position among the switches, or -1 */
    char **partitions;
    size_t partition_count;
};

static struct whereabouts *locate(const ClusterInfo *cluster, struct arena *arena)
{
    struct whereabouts *all = arena_alloc(arena, (cluster->n_nodes + 1) * sizeof *all);
    for (size_t n = 0; n < cluster->n_nodes; n++)
        all[n].leaf = -1;
    for (size_t i = 0; i < cluster->n_switches; i++) {
        const SwitchInfo *info = cluster->switches[i];
        for (size_t n = 0; n < info->n_nodes; n++) {
            int64_t *leaf = &all[info->nodes[n]].leaf;
            if (*leaf < 0 || info->level < cluster->switches[*leaf]->level)
                *leaf = (int64_t)i;
        }
    }
    for (size_t i = 0; i < cluster->n_partitions; i++) {
        const PartitionInfo *info = cluster->partitions[i];
        for (size_t n = 0; n < info->n_nodes; n++) {
            struct whereabouts *node = &all[info->nodes[n]];
            ARENA_PUSH(arena, node->partitions, node->partition_count, info->name);
        }
    }
    return all;
}

static const char *switch_of(const ClusterInfo *cluster, const struct whereabouts *where)
{
    return where->leaf < 0 ? "" : cluster->switches[where->leaf]->name;
}

static json_t *describe(const ClusterInfo *cluster, const NodeInfo *node,
                        const struct whereabouts *where)
{
    const NodeStatus *status = node->status;
    json_t *row = json_object();
    put_text(row, "name", status->name);
    put_text(row, "state", node_condition_word(node_condition(node)));
    put_text_if_any(row, "reason", status->reason);
    put_instant(row, "reason_since", *status->reason ? status->reason_ms : 0);
    put_text_if_any(row, "switch", switch_of(cluster, where));
    put_text_if_any(row, "condo", node->condo);
    put_count(row, "cpus", node->cpus);
    put_count(row, "used_cpus", node->used_cpus);
    put_count(row, "guest_cpus", node->guest_cpus);
    put_count(row, "memory_bytes", (int64_t)node->memory_mib << 20);
    put_count(row, "used_memory_bytes", (int64_t)node->used_memory_mib << 20);
    put_count(row, "gpus", (int64_t)node->n_gpu_types);
    put_count(row, "used_gpus", (int64_t)gpu_set_count(node->used_gpus));
    put_count(row, "jobs", node->job_count);
    put_texts(row, "gpu_types", node->gpu_types, node->n_gpu_types);
    put_texts(row, "features", node->features, node->n_features);
    put_texts(row, "partitions", where->partitions, where->partition_count);
    put_texts(row, "filesystems", node->filesystems, node->n_filesystems);
    put_text_if_any(row, "kernel", status->versions ? status->versions->kernel : NULL);
    put_text_if_any(row, "os", status->versions ? status->versions->os : NULL);
    return row;
}

static bool is_wanted(const struct api_request *request, const char *name, const char *value)
{
    return !api_text(request, name) || strcmp(api_text(request, name), value) == 0;
}

struct chosen_nodes {
    ClusterInfo *cluster;
    const struct whereabouts *all;
    size_t *positions;
};

static json_t *describe_chosen(const void *source, size_t index)
{
    const struct chosen_nodes *chosen = source;
    size_t n = chosen->positions[index];
    return describe(chosen->cluster, chosen->cluster->nodes[n], &chosen->all[n]);
}

static enum err_code list_nodes(const struct api_request *request, struct listing *listing,
                                struct err *err)
{
    const char *list = api_text(request, "nodes");
    const char *partition = api_text(request, "partition");
    AUTO_STRLIST struct strlist names = {0};
    TRY(hostlist_expand(list ? list : "", &names, err));
    g_autoptr(GHashTable) named = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < names.count; i++)
        g_hash_table_add(named, names.items[i]);
    struct chosen_nodes *chosen = arena_alloc(&listing->arena, sizeof *chosen);
    TRY(client_list_cluster(LIST_CLUSTER__EXTENT__BRIEF, list, &listing->arena, &chosen->cluster,
                            err));
    const ClusterInfo *cluster = chosen->cluster;
    const struct whereabouts *all = chosen->all = locate(cluster, &listing->arena);
    size_t count = 0;
    for (size_t n = 0; n < cluster->n_nodes; n++) {
        const NodeInfo *node = cluster->nodes[n];
        if ((!list || g_hash_table_contains(named, node->status->name)) &&
            (!partition || strings_contain(all[n].partitions, all[n].partition_count, partition)) &&
            is_wanted(request, "state", node_condition_word(node_condition(node))) &&
            is_wanted(request, "condo", node->condo) &&
            is_wanted(request, "switch", switch_of(cluster, &all[n])))
            ARENA_PUSH(&listing->arena, chosen->positions, count, n);
    }
    listing->rows = (struct listing_rows){chosen, count, describe_chosen};
    return ERR_NONE;
}

static enum err_code get_node(struct api_request *request, struct err *err)
{
    const char *name = api_text(request, "node");
    ClusterInfo *cluster = NULL;
    TRY(client_list_cluster(LIST_CLUSTER__EXTENT__BRIEF, name, request->arena, &cluster, err));
    for (size_t n = 0; n < cluster->n_nodes; n++)
        if (strcmp(cluster->nodes[n]->status->name, name) == 0)
            return api_answer(
                request, STATUS_OK,
                describe(cluster, cluster->nodes[n], &locate(cluster, request->arena)[n]));
    return err_set(err, ERR_NO_SUCH_NODE, "there is no node %.80s", name);
}

/* Adds it to `names` if it is new. */
static int64_t position_of(const char *condo, json_t *positions, json_t *names)
{
    if (!*condo)
        return -1;
    if (!json_object_get(positions, condo)) {
        put_count(positions, condo, (int64_t)json_array_size(names));
        json_array_append_new(names, unicode_json(condo));
    }
    return json_integer_value(json_object_get(positions, condo));
}

static void add_columns(json_t *map, const ClusterInfo *cluster, const struct whereabouts *all)
{
    static const char *const keys[] = {"state",      "switch",          "condo", "cpus",
                                       "used_cpus",  "guest_cpus",      "gpus",  "used_gpus",
                                       "memory_mib", "used_memory_mib", "jobs"};
    json_auto_t *condo_positions = json_object();
    json_t *condos = put_array(map, "condos");
    json_t *names = put_array(map, "name");
    json_t *columns[COUNT_OF(keys)];
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        columns[i] = put_array(map, keys[i]);
    json_t *reasons = json_object();
    put(map, "reasons", reasons);
    for (size_t n = 0; n < cluster->n_nodes; n++) {
        const NodeInfo *node = cluster->nodes[n];
        const int64_t values[COUNT_OF(keys)] = {
            node_condition(node),
            all[n].leaf,
            position_of(node->condo, condo_positions, condos),
            node->cpus,
            node->used_cpus,
            node->guest_cpus,
            (int64_t)node->n_gpu_types,
            (int64_t)gpu_set_count(node->used_gpus),
            (int64_t)node->memory_mib,
            (int64_t)node->used_memory_mib,
            node->job_count,
        };
        for (size_t i = 0; i < COUNT_OF(keys); i++)
            json_array_append_new(columns[i], json_integer(values[i]));
        json_array_append_new(names, unicode_json(node->status->name));
        if (*node->status->reason)
            put_text(reasons, node->status->name, node->status->reason);
    }
}

static enum err_code get_node_map(struct api_request *request, struct err *err)
{
    ClusterInfo *cluster = NULL;
    TRY(call_list_cluster(request->arena, &cluster, err));
    json_t *map = json_object();
    json_t *states = put_array(map, "states");
    for (enum node_condition condition = 0; condition < NODE_CONDITION_COUNT; condition++)
        json_array_append_new(states, json_string(node_condition_word(condition)));
    json_t *switches = put_array(map, "switches");
    for (size_t i = 0; i < cluster->n_switches; i++) {
        json_t *row = add_object(switches);
        put_text(row, "name", cluster->switches[i]->name);
        put_text_if_any(row, "parent", cluster->switches[i]->parent);
    }
    add_columns(map, cluster, locate(cluster, request->arena));
    return api_answer(request, STATUS_OK, map);
}

static enum err_code act_on_nodes(struct api_request *request, struct err *err)
{
    char *reason = argument_text(request, "reason");
    ActOnNodes act = ACT_ON_NODES__INIT;
    act.action = *(const NodeAction *)api_detail(request);
    act.nodes = argument_text(request, "node");
    if (reason && act.action != NODE_ACTION__UNDRAIN &&
        act.action != NODE_ACTION__RETURN_TO_SERVICE)
        act.reason = reason;
    TRY(client_ask(CALL__BODY_ACT_ON_NODES, &act, request->arena, NULL, err));
    return answer_done(request, STATUS_OK, "", NULL);
}

#define ACTION(name) (&(const NodeAction){NODE_ACTION__##name})

const struct api_handler api_node_handlers[] = {
    {"list_nodes", LISTING(list_nodes)},
    {"get_node", get_node},
    {"get_node_map", get_node_map},
    {"drain_nodes", act_on_nodes, ACTION(DRAIN)},
    {"undrain_nodes", act_on_nodes, ACTION(UNDRAIN)},
    {"down_nodes", act_on_nodes, ACTION(SET_DOWN)},
    {"resume_nodes", act_on_nodes, ACTION(RETURN_TO_SERVICE)},
    {"set_node_reason", act_on_nodes, ACTION(SET_REASON)},
    {0},
};
