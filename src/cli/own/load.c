#include "cli/own/load.h"

#include "dialect/slurm/node_state.h"
#include "model/gpus.h"

static const struct {
    const char *word;
    enum sheet_tone tone;
} conditions[NODE_CONDITION_COUNT] = {
    [NODE_IDLE] = {"idle", SHEET_GOOD},
    [NODE_PART_USED] = {"part used", SHEET_PLAIN},
    [NODE_FULL] = {"full", SHEET_PLAIN},
    [NODE_RESERVED] = {"reserved", SHEET_WARNING},
    [NODE_IN_MAINTENANCE] = {"maintenance", SHEET_WARNING},
    [NODE_DRAINING] = {"draining", SHEET_WARNING},
    [NODE_DRAINED] = {"drained", SHEET_BAD},
    [NODE_SILENT] = {"silent", SHEET_BAD},
    [NODE_DOWN] = {"down", SHEET_BAD},
};

enum node_condition node_condition(const NodeInfo *node)
{
    unsigned state = slurm_node_state(node);
    if (state & SLURM_NODE_DOWN)
        return NODE_DOWN;
    if (state & SLURM_NODE_SILENT)
        return NODE_SILENT;
    if (state & SLURM_NODE_DRAIN)
        return state & SLURM_NODE_BUSY ? NODE_DRAINING : NODE_DRAINED;
    if (state & SLURM_NODE_MAINTENANCE)
        return NODE_IN_MAINTENANCE;
    if (state & SLURM_NODE_BUSY)
        return state & SLURM_NODE_ALLOCATED ? NODE_FULL : NODE_PART_USED;
    return state & SLURM_NODE_RESERVED ? NODE_RESERVED : NODE_IDLE;
}

const char *node_condition_word(enum node_condition condition)
{
    return conditions[condition].word;
}

enum sheet_tone node_condition_tone(enum node_condition condition)
{
    return conditions[condition].tone;
}

static void add(struct amount *amount, uint64_t used, uint64_t total)
{
    amount->used += used;
    amount->total += total;
}

void load_add(struct load *load, const NodeInfo *node)
{
    add(&load->cpus, node->used_cpus, node->cpus);
    add(&load->memory_bytes, node->used_memory_mib << 20, node->memory_mib << 20);
    add(&load->gpus, gpu_set_count(node->used_gpus), node->n_gpu_types);
    load->nodes[node_condition(node)]++;
}
