#include "dialect/slurm/node_rows.h"

#include <string.h>

#include "base/hostlist.h"
#include "base/sorting.h"
#include "dialect/slurm/node_state.h"

#define NO_NODE UINT32_MAX

enum {
    KINDS_REMEMBERED = 64
};

/* A node in a partition. */
struct member {
    uint32_t partition;
    uint32_t node;
};

/* Members that are known to look alike. Kinds with equal keys share a line. */
struct kind {
    size_t key; /* where it starts in grouper.keys */
    uint32_t model;
    unsigned state;
    struct member *members;
    size_t count;
};

struct grouper {
    const struct node_reader *nodes;
    const struct slurm_grouping *grouping;
    struct arena *arena;
    const uint32_t *models; /* NULL if each node must be judged by itself */
    struct kind *recent[KINDS_REMEMBERED];
    struct kind **kinds;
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
        .partition = grouper->nodes->cluster->partitions[member.partition],
        .partition_position = member.partition,
        .node_position = member.node,
        .cluster = grouper->nodes->cluster->name,
        .node_list = "",
    };
    if (member.node == NO_NODE)
        return row;
    row.node = node_reader_copy(grouper->nodes, member.node, grouper->arena);
    row.node_list = row.node->status->name;
    if (*row.node->status->reason)
        row.reason_user = arena_strdup(grouper->arena,
                                       grouper->grouping->user_name(row.node->status->reason_uid));
    count_node(&row, row.node);
    return row;
}

static struct kind *add_kind(struct grouper *grouper, struct member member)
{
    const struct slurm_grouping *grouping = grouper->grouping;
    struct kind *kind = arena_alloc(grouper->arena, sizeof *kind);
    kind->key = grouper->keys.len;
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
    ARENA_PUSH(grouper->arena, grouper->kinds, grouper->count, kind);
    return kind;
}

static struct kind *find_kind(struct grouper *grouper, struct member member)
{
    if (!grouper->models || member.node == NO_NODE)
        return add_kind(grouper, member);
    uint32_t model = grouper->models[member.node];
    unsigned state = slurm_node_state(node_reader_lend(grouper->nodes, member.node));
    struct kind **kind = &grouper->recent[(model * 17 + state) % KINDS_REMEMBERED];
    if (!*kind || (*kind)->model != model || (*kind)->state != state ||
        (*kind)->members->partition != member.partition) {
        *kind = add_kind(grouper, member);
        (*kind)->model = model;
        (*kind)->state = state;
    }
    return *kind;
}

static void add_member(struct grouper *grouper, size_t partition, size_t node)
{
    struct member member = {(uint32_t)partition, (uint32_t)node};
    struct kind *kind = find_kind(grouper, member);
    ARENA_PUSH(grouper->arena, kind->members, kind->count, member);
}

static void add_partition(struct grouper *grouper, size_t position)
{
    const struct slurm_grouping *grouping = grouper->grouping;
    const PartitionInfo *partition = grouper->nodes->cluster->partitions[position];
    size_t count_before = grouper->count;
    for (size_t i = 0; i < partition->n_nodes; i++)
        if (bitmap_has(grouping->nodes, partition->nodes[i]))
            add_member(grouper, position, partition->nodes[i]);
    if (grouper->count == count_before && !grouping->line_per_node &&
        slurm_layout_has_flag(grouping->layout, SLURM_FIELD_NAMES_PARTITION))
        add_member(grouper, position, NO_NODE);
}

static int compare_kinds(const void *left, const void *right, void *keys)
{
    return strcmp((char *)keys + (*(struct kind *const *)left)->key,
                  (char *)keys + (*(struct kind *const *)right)->key);
}

static int compare_members(const void *left, const void *right)
{
    const struct member *a = left;
    const struct member *b = right;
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
        const NodeInfo *node = node_reader_lend(grouper->nodes, members[i].node);
        names[name_count++] = node->status->name;
        count_node(&row, node);
    }
    hostlist_sort(names, name_count);
    row.node_list = hostlist_text(grouper->arena, names, name_count);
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

/* For kinds with one key. */
static void add_rows(const struct grouper *grouper, struct kind *const *kinds, size_t kind_count,
                     struct slurm_node_row **rows, size_t *row_count)
{
    AUTO_BUF struct buf joined = {0};
    for (size_t i = 0; i < kind_count; i++)
        buf_add(&joined, kinds[i]->members, kinds[i]->count * sizeof(struct member));
    struct member *members = (struct member *)joined.data;
    size_t count = joined.len / sizeof *members;
    sort_unless_sorted(members, count, sizeof *members, compare_members);
    size_t on_a_line = grouper->grouping->line_per_node ? 1 : count;
    for (size_t first = 0; first < count; first += on_a_line)
        ARENA_PUSH(grouper->arena, *rows, *row_count, fold(grouper, &members[first], on_a_line));
}

struct slurm_node_row *slurm_group_nodes(const struct node_reader *nodes,
                                         const struct slurm_grouping *grouping, struct arena *arena,
                                         size_t *count)
{
    struct grouper grouper = {.nodes = nodes, .grouping = grouping, .arena = arena};
    const ClusterInfo *cluster = nodes->cluster;
    if (cluster->folded && !slurm_layout_has_flag(grouping->layout, SLURM_FIELD_OF_ONE_NODE))
        grouper.models = cluster->folded->models;
    BITMAP_FOR_EACH (position, grouping->partitions)
        add_partition(&grouper, position);
    *count = 0;
    if (grouper.count == 0)
        return NULL;

    struct kind **kinds = grouper.kinds;
    qsort_r(kinds, grouper.count, sizeof(struct kind *), compare_kinds, grouper.keys.data);
    struct slurm_node_row *rows = NULL;
    for (size_t first = 0, end = 1; first < grouper.count; first = end++) {
        while (end < grouper.count &&
               compare_kinds(&kinds[first], &kinds[end], grouper.keys.data) == 0)
            end++;
        add_rows(&grouper, &kinds[first], end - first, &rows, count);
    }
    buf_free(&grouper.keys);
    if (*count > 1)
        qsort(rows, *count, sizeof *rows, compare_rows);
    return rows;
}
