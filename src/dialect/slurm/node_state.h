/* node_state.h - a node's state in Slurm's words, and sinfo's way to choose nodes by it. */
#ifndef DIALECT_SLURM_NODE_STATE_H
#define DIALECT_SLURM_NODE_STATE_H

#include <stdbool.h>

#include "base/buf.h"
#include "base/err.h"
#include "model/cluster.pb-c.h"

/* A state is one of the first four, with any of the others. Larger ones are listed first. */
enum slurm_node_state {
    SLURM_NODE_DOWN = 1 << 0,
    SLURM_NODE_IDLE = 1 << 1,
    SLURM_NODE_ALLOCATED = 1 << 2,
    SLURM_NODE_MIXED = 1 << 3,
    SLURM_NODE_DRAIN = 1 << 4,
    SLURM_NODE_SILENT = 1 << 5,
    SLURM_NODE_RESERVED = 1 << 6,
    SLURM_NODE_MAINTENANCE = 1 << 7,
    SLURM_NODE_REBOOT_REQUESTED = 1 << 8,
    SLURM_NODE_REBOOT_ISSUED = 1 << 9,
    SLURM_NODE_POWERED_DOWN = 1 << 10, /* a pool's, with no allocation */
    SLURM_NODE_POWERING_UP = 1 << 11,

    SLURM_NODE_BUSY = SLURM_NODE_ALLOCATED | SLURM_NODE_MIXED,
    SLURM_NODE_UNAVAILABLE = SLURM_NODE_DOWN | SLURM_NODE_DRAIN | SLURM_NODE_SILENT,
};

enum slurm_state_style {
    SLURM_STATE_COMPACT,  /* drng* */
    SLURM_STATE_LONG,     /* draining* */
    SLURM_STATE_COMPLETE, /* mixed+drain+not_responding */
};

unsigned slurm_node_state(const NodeInfo *node);
void slurm_format_node_state(struct buf *out, unsigned state, enum slurm_state_style style);

struct slurm_node_states {
    bool has[SLURM_NODE_POWERING_UP << 1];
};

/* Reads "idle,mix" (either) or "idle&drain" (both) into a set of states. A Slurm state that no
 * node here can have matches nothing. */
MUST_USE enum err_code slurm_parse_node_states(const char *text, struct slurm_node_states *set,
                                               struct err *err);

/* For --helpstate: a name on each line. */
void slurm_print_node_state_names(void);

#endif
