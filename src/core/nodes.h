/* nodes.h - the state of nodes: what administrators have set, and whether an agent answers. */
#ifndef CORE_NODES_H
#define CORE_NODES_H

#include "core/state.h"

void nodes_init(struct core *core);
void nodes_free(struct core *core);
MUST_USE enum err_code nodes_load(struct core *core, struct bytes body, struct err *err);

void node_set_status(struct core *core, struct node *node, const NodeStatus *status);
void node_set_agent(struct core *core, struct node *node, peer_id agent);

MUST_USE enum err_code nodes_act(struct core *core, const struct caller *caller,
                                 const ActOnNodes *act, struct err *err);

/* It lives in the arena, and points into the core until the next event. */
ClusterInfo *nodes_describe(const struct core *core, struct arena *arena);

#endif
