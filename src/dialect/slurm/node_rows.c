#include "dialect/slurm/node_rows.h"

#include <string.h>

#include "base/hostlist.h"
#include "dialect/slurm/node_state.h"

#define NO_NODE SIZE_MAX

/* A node in a partition. Members with equal keys share a line. */
struct member {
    size_t key; /* where it starts in grouper.keys */
    size_t partition;
    size_t node;
};

struct grouper {
    const ClusterInfo *cluster;
    const struct slurm_grouping *grouping;
    struct arena *arena;
    struct member *members;
    size_t count;
    struct buf keys;
};

static void widen(struct slurm_range *range, uint64_t value)
{
    range->least = range->most ? LESSER(range->least, value) : value;
    range->most = GREATER(range->most, value);
}

static void count_node(struct slurm_node_row *row, const NodeInfo *node)
{
    widen(&row->cpus, node->cpus);
    widen(&row->sockets, node->sockets);
    widen(&row->cores, node->cores_per_socket);
    widen(&row->threads, node->threads_per_core);
    widen(&row->memory_mib, node->memory_mib);
    widen(&row->tmp_mib, node->tmp_mib);

    unsigned state = slurm_node_state(node);
    bool available = !(state & SLURM_NODE_UNAVAILABLE);
    if (state & SLURM_NODE_BUSY)
        row->node_use.allocated++;
    else
        *(available ? &row->node_use.idle : &row->node_use.other) += 1;
    uint32_t used = LESSER(node->used_cpus, node->cpus);
    row->cpu_use.allocated += used;
    *(available ? &row->cpu_use.idle : &row->cpu_use.other) += node->cpus - used;
}

static struct slurm_node_row row_of_one(const struct grouper *grouper, struct member member)
{
    struct slurm_node_row row = {
        .partition = grouper->cluster->partitions[member.partition],
        .partition_position = member.partition,
        .node_position = member.node,
        .cluster = grouper->cluster->name,
        .node_list = "",
    };
    if (member.node == NO_NODE)
        return row;
    row.node = grouper->cluster->nodes[member.node];
    row.node_list = row.node->status->name;
    if (*row.node->status->reason)
        row.reason_user = arena_strdup(grouper->arena,
                                       grouper->grouping->user_name(row.node->status->reason_uid));
    count_node(&row, row.node);
    return row;
}

static void add_member(struct grouper *grouper, size_t partition, size_t node)
{
    const struct slurm_grouping *grouping = grouper->grouping;
    struct member member = {grouper->keys.len, partition, node};
    struct slurm_node_row row = row_of_one(grouper, member);
    unsigned dividing = SLURM_FIELD_DIVIDES | (grouping->exact ? SLURM_FIELD_DIVIDES_EXACT : 0U);
    for (size_t i = 0; i < grouping->layout->count; i++) {
        const struct slurm_field *field = grouping->layout->columns[i].field;
        if (field && field->flags & dividing) {
            slurm_field_print(&grouper->keys, field, &row);
            buf_add_char(&grouper->keys, '\n');
        }
    }
    buf_add_char(&grouper->keys, '\0');
    ARENA_PUSH(grouper->arena, grouper->members, grouper->count, member);
}

static void add_partition(struct grouper *grouper, size_t position)
{
    const struct slurm_grouping *grouping = grouper->grouping;
    const PartitionInfo *partition = grouper->cluster->partitions[position];
    size_t count_before = grouper->count;
    for (size_t i = 0; i < partition->n_nodes; i++)
        if (bitmap_has(grouping->nodes, partition->nodes[i]))
            add_member(grouper, position, partition->nodes[i]);
    if (grouper->count == count_before && !grouping->line_per_node &&
        slurm_layout_has_flag(grouping->layout, SLURM_FIELD_NAMES_PARTITION))
        add_member(grouper, position, NO_NODE);
}

static int compare_keys(const struct grouper *grouper, const struct member *a,
                        const struct member *b)
{
    return strcmp(grouper->keys.data + a->key, grouper->keys.data + b->key);
}

static int compare_members(const void *left, const void *right, void *grouper)
{
    const struct member *a = left;
    const struct member *b = right;
    int by_key = compare_keys(grouper, a, b);
    if (by_key != 0)
        return by_key;
    return a->node != b->node ? COMPARE(a->node, b->node) : COMPARE(a->partition, b->partition);
}

/* A node that is there for several partitions counts once. */
static struct slurm_node_row fold(const struct grouper *grouper, const struct member *members,
                                  size_t count)
{
    struct slurm_node_row row = row_of_one(grouper, members[0]);
    if (count == 1 || !row.node)
        return row;
    AUTO_FREE char **names = xcalloc(count, sizeof *names);
    size_t name_count = 0;
    names[name_count++] = row.node->status->name;
    for (size_t i = 1; i < count; i++) {
        if (members[i].node == members[i - 1].node)
            continue;
        const NodeInfo *node = grouper->cluster->nodes[members[i].node];
        names[name_count++] = node->status->name;
        count_node(&row, node);
    }
    AUTO_BUF struct buf list = {0};
    hostlist_sort(names, name_count);
    hostlist_format(&list, names, name_count);
    row.node_list = arena_strdup(grouper->arena, buf_text(&list));
    return row;
}

static int compare_rows(const void *left, const void *right)
{
    const struct slurm_node_row *a = left;
    const struct slurm_node_row *b = right;
    if (a->partition_position != b->partition_position)
        return COMPARE(a->partition_position, b->partition_position);
    return COMPARE(a->node_position, b->node_position);
}

struct slurm_node_row *slurm_group_nodes(const ClusterInfo *cluster,
                                         const struct slurm_grouping *grouping, struct arena *arena,
                                         size_t *count)
{
    struct grouper grouper = {.cluster = cluster, .grouping = grouping, .arena = arena};
    BITMAP_FOR_EACH (position, grouping->partitions)
        add_partition(&grouper, position);
    *count = 0;
    if (grouper.count == 0)
        return NULL;

    struct member *members = grouper.members;
    qsort_r(members, grouper.count, sizeof *members, compare_members, &grouper);
    struct slurm_node_row *rows = NULL;
    for (size_t first = 0, end = 1; first < grouper.count; first = end++) {
        while (!grouping->line_per_node && end < grouper.count &&
               compare_keys(&grouper, &members[first], &members[end]) == 0)
            end++;
        ARENA_PUSH(arena, rows, *count, fold(&grouper, &members[first], end - first));
    }
    buf_free(&grouper.keys);
    if (*count > 1)
        qsort(rows, *count, sizeof *rows, compare_rows);
    return rows;
}
