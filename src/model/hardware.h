/* hardware.h - holding what a node has against what the site declares. */
#ifndef MODEL_HARDWARE_H
#define MODEL_HARDWARE_H

#include "base/buf.h"
#include "model/node.pb-c.h"

/* The features that a node can find by itself. Any other is only a label of the site's. */
struct cpu_feature {
    const char *name;
    const char *kernel_flag; /* in /proc/cpuinfo */
};

extern const struct cpu_feature cpu_features[];
extern const size_t cpu_feature_count;

/* Appends each way in which `found` is less than `declared`, with both numbers; nothing if none. */
void hardware_add_shortfalls(struct buf *out, const Hardware *declared, const Hardware *found);

/* Gives an agent in an allocation the MiB that Slurm counts its node to have. */
#define ALLOTTED_NODE_MEMORY_VARIABLE "DROVER_NODE_MEMORY"

#endif
