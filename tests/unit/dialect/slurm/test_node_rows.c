#include "dialect/slurm/node_rows.h"
#include "dialect/slurm/node_state.h"
#include "dialect/slurm/order.h"
#include "dialect/slurm/records.h"
#include "model/wire.h"
#include "unit.h"

/* Nodes of 4 CPUs, all in partition "main"; the first is in "debug" too. */
static ClusterInfo *make_cluster(struct arena *arena, uint32_t node_count)
{
    ClusterInfo *cluster = wire_new(arena, &cluster_info__descriptor);
    for (size_t i = 0; i < 2; i++) {
        PartitionInfo *partition = wire_new(arena, &partition_info__descriptor);
        partition->name = i ? "debug" : "main";
        partition->is_default = !i;
        for (uint32_t node = 0; node < (i ? 1 : node_count); node++)
            ARENA_PUSH(arena, partition->nodes, partition->n_nodes, node);
        ARENA_PUSH(arena, cluster->partitions, cluster->n_partitions, partition);
    }
    for (uint32_t i = 0; i < node_count; i++) {
        NodeInfo *node = wire_new(arena, &node_info__descriptor);
        node->status = wire_new(arena, &node_status__descriptor);
        node->status->name = arena_printf(arena, "n%u", i + 1);
        node->responding = true;
        node->cpus = 4;
        ARENA_PUSH(arena, cluster->nodes, cluster->n_nodes, node);
    }
    return cluster;
}

static const char *user_name(UNUSED uint32_t uid)
{
    return "root";
}

static void expect(const ClusterInfo *cluster, const char *states, const char *format, bool exact,
                   const char *lines)
{
    AUTO_ARENA struct arena arena = {0};
    AUTO_SLURM_LAYOUT struct slurm_layout layout = {0};
    AUTO_FREE struct bitmap *nodes = bitmap_new(cluster->n_nodes);
    AUTO_FREE struct bitmap *partitions = bitmap_new(2);
    struct slurm_order order = {0};
    struct slurm_node_states set;
    assert_succeeds(slurm_parse_node_states(states, &set, &err));
    assert_succeeds(slurm_layout_parse_letters(&layout, &slurm_node_fields, format, &err));
    assert_succeeds(slurm_order_parse(&order, &slurm_node_fields, "#P,-t", &err));
    for (size_t i = 0; i < cluster->n_nodes; i++)
        bitmap_set(nodes, i, set.has[slurm_node_state(cluster->nodes[i])]);
    bitmap_set(partitions, 0, true);
    bitmap_set(partitions, 1, true);
    struct slurm_grouping grouping = {&layout, partitions, nodes, exact, false, user_name};
    size_t count = 0;
    struct node_reader reader;
    assert_true(node_reader_init(&reader, cluster, &arena));
    struct slurm_node_row *rows = slurm_group_nodes(&reader, &grouping, &arena, &count);
    slurm_order_sort(&order, rows, count, sizeof *rows);
    AUTO_BUF struct buf out = {0};
    for (size_t i = 0; i < count; i++)
        slurm_layout_add_row(&out, &layout, &rows[i]);
    assert_string_equal(buf_text(&out), lines);
}

TEST(lines_follow_the_fields_shown)
{
    AUTO_ARENA struct arena arena = {0};
    ClusterInfo *cluster = make_cluster(&arena, 10000);
    cluster->nodes[9999]->cpus = 8;
    expect(cluster, "all", "%D %c %N", false, "10000 4+ n[1-10000]\n");
    expect(cluster, "all", "%D %c %N", true, "9999 4 n[1-9999]\n1 8 n10000\n");
    expect(cluster, "all", "%P %D", false, "main* 10000\ndebug 1\n");
    expect(cluster, "down", "%P %D %t", false, "main* 0 n/a\ndebug 0 n/a\n");
    expect(cluster, "down", "%N", false, "");
}

TEST(states_are_named_ordered_and_chosen)
{
    AUTO_ARENA struct arena arena = {0};
    ClusterInfo *cluster = make_cluster(&arena, 7);
    NodeInfo **nodes = cluster->nodes;
    nodes[1]->used_cpus = nodes[3]->used_cpus = 1;
    nodes[2]->used_cpus = 4;
    nodes[3]->status->drained = nodes[4]->status->drained = true;
    nodes[5]->status->down = nodes[6]->status->down = true;
    nodes[6]->responding = false;
    expect(cluster, "all", "%N %t %T", false,
           "n7 down* down*\nn4 drng draining\nn5 drain drained\nn2 mix mixed\n"
           "n3 alloc allocated\nn1 idle idle\nn6 down down\n");
    expect(cluster, "all", "%F %C", false, "3/1/3/7 6/7/15/28\n");
    expect(cluster, "DRAIN", "%N", false, "n[4-5]\n");
    expect(cluster, "idle&drain", "%N", false, "n5\n");
    expect(cluster, "draining,no_respond,maint", "%N", false, "n[4,7]\n");
    struct slurm_node_states set;
    assert_fails(slurm_parse_node_states("sleepy", &set, &err), ERR_INVALID, "Bad state string");
}

TEST(a_reason_cannot_forge_a_line)
{
    AUTO_ARENA struct arena arena = {0};
    NodeInfo *node = make_cluster(&arena, 1)->nodes[0];
    node->status->drained = true;
    node->status->reason = "bad\nfan";
    AUTO_BUF struct buf out = {0};
    slurm_add_node_record(&out, &(struct slurm_listed_node){node, "main", "root"},
                          (struct slurm_record_style){0});
    assert_contains(buf_text(&out), "\n   State=IDLE+DRAIN ");
    assert_contains(buf_text(&out), "\n   Reason=bad?fan [root@Unknown]\n\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lines_follow_the_fields_shown),
        cmocka_unit_test(states_are_named_ordered_and_chosen),
        cmocka_unit_test(a_reason_cannot_forge_a_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
