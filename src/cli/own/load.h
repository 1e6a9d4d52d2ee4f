/* load.h - how much of some nodes is in use. A zeroed load is of no nodes. */
#ifndef CLI_OWN_LOAD_H
#define CLI_OWN_LOAD_H

#include "model/cluster.pb-c.h"
#include "sheet/sheet.h"

enum node_condition {
    NODE_IDLE,
    NODE_PART_USED,
    NODE_FULL,
    NODE_RESERVED,
    NODE_IN_MAINTENANCE,
    NODE_DRAINING,
    NODE_DRAINED,
    NODE_SILENT,
    NODE_DOWN,
    NODE_CONDITION_COUNT,
};

enum node_condition node_condition(const NodeInfo *node);
const char *node_condition_word(enum node_condition condition);
enum sheet_tone node_condition_tone(enum node_condition condition);

struct amount {
    uint64_t used;
    uint64_t total;
};

struct load {
    struct amount cpus;
    struct amount memory_bytes;
    struct amount gpus;
    size_t nodes[NODE_CONDITION_COUNT];
};

void load_add(struct load *load, const NodeInfo *node);

#endif
