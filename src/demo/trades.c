#include "demo/trades.h"

#include <glib.h>
#include <math.h>

#include "base/macros.h"

enum {
    NODES_FOR_EACH_DOUBLING = 100
};

static const struct trade trades[] = {
    {"chemistry", "relax", "cycle"},      {"chemistry", "solvate", "frame"},
    {"physics", "lattice", "trajectory"}, {"physics", "shower", "event"},
    {"biology", "assemble", "contig"},    {"biology", "align", "batch"},
    {"climate", "ensemble", "day"},       {"engineering", "airfoil", "iteration"},
    {"astronomy", "collapse", "step"},    {"computing", "train", "epoch"},
};

const struct trade *trade_pick(void)
{
    return &trades[g_random_int_range(0, COUNT_OF(trades))];
}

uint32_t trade_pick_node_count(const struct site *site, const struct site_node *node)
{
    if (node->hardware->n_gpus || node->condo)
        return 1;
    double doublings = 2 + log2(1 + (double)site->node_count / NODES_FOR_EACH_DOUBLING);
    uint32_t count = UINT32_C(1) << (int)(g_random_double() * doublings);
    return (uint32_t)LESSER(count, site->node_count);
}

const struct site_partition *trade_find_partition(const struct site *site, size_t node)
{
    for (size_t i = 0; i < site->partition_count; i++)
        if (!site->partitions[i].condo && bitmap_has(site->partitions[i].nodes, node))
            return &site->partitions[i];
    return NULL;
}
