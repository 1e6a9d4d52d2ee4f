/* node_rows.h - sinfo's lines: each stands for the nodes that look alike in the fields shown. */
#ifndef DIALECT_SLURM_NODE_ROWS_H
#define DIALECT_SLURM_NODE_ROWS_H

#include "base/bitmap.h"
#include "dialect/slurm/columns.h"
#include "model/unfolding.h"

enum slurm_node_field_flag {
    SLURM_FIELD_DIVIDES = SLURM_FIELD_OWN_FLAG,              /* nodes that differ get two lines */
    SLURM_FIELD_DIVIDES_EXACT = SLURM_FIELD_OWN_FLAG << 1,   /* likewise, but only with --exact */
    SLURM_FIELD_NAMES_PARTITION = SLURM_FIELD_OWN_FLAG << 2, /* so even an empty one gets a line */
    SLURM_FIELD_OF_ONE_NODE = SLURM_FIELD_OWN_FLAG
                              << 3, /* divides by its name or what it has in use */
};

struct slurm_range {
    uint64_t least;
    uint64_t most;
};

struct slurm_use {
    uint64_t allocated;
    uint64_t idle;
    uint64_t other;
};

struct slurm_node_row {
    const PartitionInfo *partition; /* the first of those that it stands for */
    const NodeInfo *node;           /* likewise; NULL on the line of an empty partition */
    size_t partition_position;
    size_t node_position;
    const char *cluster;
    const char *node_list;
    const char *reason_user; /* NULL if no reason is set */
    struct slurm_range cpus, sockets, cores, threads, memory_mib, tmp_mib;
    struct slurm_use node_use, cpu_use;
};

/* Over slurm_node_rows. The field "#P" is the partition's place in the site file. */
extern const struct slurm_fields slurm_node_fields;

struct slurm_grouping {
    const struct slurm_layout *layout;
    const struct bitmap *partitions; /* the positions of those to show */
    const struct bitmap *nodes;
    bool exact;
    bool line_per_node; /* and per partition that it is in */
    const char *(*user_name)(uint32_t uid);
};

/* The rows live in the arena and point into the cluster. They are in the site file's order. */
struct slurm_node_row *slurm_group_nodes(const struct node_reader *nodes,
                                         const struct slurm_grouping *grouping, struct arena *arena,
                                         size_t *count);

#endif
