#include "dialect/slurm/node_rows.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "base/hostlist.h"
#include "base/sorting.h"
#include "dialect/slurm/node_state.h"

#define NONE UINT32_MAX

enum {
    KINDS_REMEMBERED = 64
};

/* A node in a partition. */
struct member {
    uint32_t partition;
    uint32_t node; /* NONE stands for an empty partition */
};

/* One of a line's nodes. */
struct link {
    uint32_t node;
    uint32_t earlier; /* a position among the links, or NONE */
};

struct line {
    const char *key; /* its cells in the columns that divide nodes */
    struct member first;
    uint32_t last_link;
    uint32_t count;
};

/* Members that are known to share a line, with no need to print their cells. */
struct kind {
    uint32_t partition;
    uint32_t model;
    unsigned state;
    struct line *line;
};

struct grouper {
    const struct node_reader *nodes;
    const struct slurm_grouping *grouping;
    struct arena *arena;
    const uint32_t *models; /* NULL if each node must be judged by itself */
    struct kind recent[KINDS_REMEMBERED];
    void *lines_by_key; /* a search tree */
    struct line **lines;
    size_t line_count;
    struct link *links;
    uint32_t link_count;
    struct buf key;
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

/* Its node is only lent. */
static struct slurm_node_row row_of_one(const struct grouper *grouper, struct member member)
{
    struct slurm_node_row row = {
        .partition = grouper->nodes->cluster->partitions[member.partition],
        .partition_position = member.partition,
        .node_position = member.node,
        .cluster = grouper->nodes->cluster->name,
        .node_list = "",
    };
    if (member.node == NONE)
        return row;
    row.node = node_reader_lend(grouper->nodes, member.node);
    row.node_list = row.node->status->name;
    if (*row.node->status->reason)
        row.reason_user = arena_strdup(grouper->arena,
                                       grouper->grouping->user_name(row.node->status->reason_uid));
    count_node(&row, row.node);
    return row;
}

static void print_key(struct grouper *grouper, struct member member)
{
    const struct slurm_grouping *grouping = grouper->grouping;
    struct slurm_node_row row = row_of_one(grouper, member);
    unsigned dividing = SLURM_FIELD_DIVIDES | (grouping->exact ? SLURM_FIELD_DIVIDES_EXACT : 0U);
    buf_truncate(&grouper->key, 0);
    for (size_t i = 0; i < grouping->layout->count; i++) {
        const struct slurm_field *field = grouping->layout->columns[i].field;
        if (field && field->flags & dividing) {
            slurm_field_print(&grouper->key, field, &row);
            buf_add_char(&grouper->key, '\n');
        }
    }
}

static int compare_keys(const void *left, const void *right)
{
    return strcmp(((const struct line *)left)->key, ((const struct line *)right)->key);
}

static struct line *add_line(struct grouper *grouper, struct member first)
{
    struct line *line = arena_alloc(grouper->arena, sizeof *line);
    *line = (struct line){.first = first, .last_link = NONE};
    ARENA_PUSH(grouper->arena, grouper->lines, grouper->line_count, line);
    return line;
}

static struct line *find_line_by_key(struct grouper *grouper, struct member member)
{
    print_key(grouper, member);
    struct line **found =
        tfind(&(struct line){buf_text(&grouper->key)}, &grouper->lines_by_key, compare_keys);
    if (found)
        return *found;
    struct line *line = add_line(grouper, member);
    line->key = arena_strdup(grouper->arena, buf_text(&grouper->key));
    if (!tsearch(line, &grouper->lines_by_key, compare_keys))
        abort();
    return line;
}

static struct line *find_line(struct grouper *grouper, struct member member)
{
    if (grouper->grouping->line_per_node)
        return add_line(grouper, member);
    if (!grouper->models || member.node == NONE)
        return find_line_by_key(grouper, member);
    uint32_t model = grouper->models[member.node];
    unsigned state = slurm_node_state(node_reader_lend(grouper->nodes, member.node));
    struct kind *kind = &grouper->recent[(model * 17 + state) % KINDS_REMEMBERED];
    if (!kind->line || kind->partition != member.partition || kind->model != model ||
        kind->state != state)
        *kind = (struct kind){member.partition, model, state, find_line_by_key(grouper, member)};
    return kind->line;
}

static void add_member(struct grouper *grouper, struct member member)
{
    struct line *line = find_line(grouper, member);
    if (member.node < line->first.node)
        line->first = member;
    if (member.node == NONE)
        return;
    grouper->links[grouper->link_count] = (struct link){member.node, line->last_link};
    line->last_link = grouper->link_count++;
    line->count++;
}

static void add_partition(struct grouper *grouper, uint32_t position)
{
    const struct slurm_grouping *grouping = grouper->grouping;
    const PartitionInfo *partition = grouper->nodes->cluster->partitions[position];
    uint32_t links_before = grouper->link_count;
    for (size_t i = 0; i < partition->n_nodes; i++)
        if (bitmap_has(grouping->nodes, partition->nodes[i]))
            add_member(grouper, (struct member){position, partition->nodes[i]});
    if (grouper->link_count == links_before && !grouping->line_per_node &&
        slurm_layout_has_flag(grouping->layout, SLURM_FIELD_NAMES_PARTITION))
        add_member(grouper, (struct member){position, NONE});
}

static int compare_positions(const void *left, const void *right)
{
    return COMPARE(*(const uint32_t *)left, *(const uint32_t *)right);
}

/* In the site's order. The caller frees the result. */
static uint32_t *list_nodes(const struct grouper *grouper, const struct line *line)
{
    uint32_t *nodes = xcalloc(line->count, sizeof *nodes);
    for (uint32_t at = line->last_link, left = line->count; at != NONE;
         at = grouper->links[at].earlier)
        nodes[--left] = grouper->links[at].node;
    sort_unless_sorted(nodes, line->count, sizeof *nodes, compare_positions);
    return nodes;
}

/* A node that is there for several partitions counts once. */
static struct slurm_node_row make_row(const struct grouper *grouper, const struct line *line)
{
    struct slurm_node_row row = row_of_one(grouper, line->first);
    if (row.node)
        row.node = node_reader_copy(grouper->nodes, line->first.node, grouper->arena);
    if (line->count <= 1)
        return row;
    AUTO_FREE uint32_t *nodes = list_nodes(grouper, line);
    AUTO_FREE char **names = xcalloc(line->count, sizeof *names);
    size_t name_count = 0;
    names[name_count++] = (char *)row.node_list;
    for (size_t i = 1; i < line->count; i++) {
        if (nodes[i] == nodes[i - 1])
            continue;
        const NodeInfo *node = node_reader_lend(grouper->nodes, nodes[i]);
        names[name_count++] = node->status->name;
        count_node(&row, node);
    }
    hostlist_sort(names, name_count);
    row.node_list = hostlist_text(grouper->arena, names, name_count);
    return row;
}

static int compare_firsts(const void *left, const void *right)
{
    struct member a = (*(struct line *const *)left)->first;
    struct member b = (*(struct line *const *)right)->first;
    return a.partition != b.partition ? COMPARE(a.partition, b.partition) : COMPARE(a.node, b.node);
}

static void leave_to_arena(UNUSED void *line)
{
}

struct slurm_node_row *slurm_group_nodes(const struct node_reader *nodes,
                                         const struct slurm_grouping *grouping, struct arena *arena,
                                         size_t *count)
{
    const ClusterInfo *cluster = nodes->cluster;
    size_t most_links = 0;
    BITMAP_FOR_EACH (position, grouping->partitions)
        most_links += cluster->partitions[position]->n_nodes;
    AUTO_FREE struct link *links = xcalloc(most_links, sizeof *links);
    struct grouper grouper = {nodes, grouping, arena, .links = links};
    if (cluster->folded && !slurm_layout_has_flag(grouping->layout, SLURM_FIELD_OF_ONE_NODE))
        grouper.models = cluster->folded->models;
    BITMAP_FOR_EACH (position, grouping->partitions)
        add_partition(&grouper, (uint32_t)position);
    tdestroy(grouper.lines_by_key, leave_to_arena);
    buf_free(&grouper.key);

    *count = grouper.line_count;
    sort_unless_sorted(grouper.lines, *count, sizeof(struct line *), compare_firsts);
    struct slurm_node_row *rows = arena_alloc(arena, *count * sizeof *rows);
    for (size_t i = 0; i < *count; i++)
        rows[i] = make_row(&grouper, grouper.lines[i]);
    return rows;
}
