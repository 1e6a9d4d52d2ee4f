/* recount.h - a core's counters against sums over its jobs' records, by arithmetic of its own. */
#ifndef SIMULATION_RECOUNT_H
#define SIMULATION_RECOUNT_H

#include "core/state.h"

#define FOR_EACH_JOB(core, name) \
    for (GTreeNode *at_ = g_tree_node_first((core)->jobs); at_; at_ = g_tree_node_next(at_)) \
        for (struct job * (name) = g_tree_node_value(at_); (name); (name) = NULL)

void recount(struct core *core);

/* The use of each limit, as `accounts` lists it. */
void recount_limits(const struct core *core, const AccountList *accounts);

#endif
