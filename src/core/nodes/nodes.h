/* nodes.h - the state of nodes: what administrators have set, and whether an agent answers. */
#ifndef CORE_NODES_NODES_H
#define CORE_NODES_NODES_H

#include "core/state.h"

void nodes_init(struct core *core);
void nodes_free(struct core *core);
MUST_USE enum err_code nodes_load(struct core *core, struct bytes body, struct err *err);

void node_set_status(struct core *core, struct node *node, const NodeStatus *status);
void node_set_agent(struct core *core, struct node *node, peer_id agent);
void node_remove_job(struct core *core, struct node *node, struct job *job);

/* Call it when anything that fitness.h covers has changed. */
void node_update_usable(struct core *core, const struct node *node);

/* The caller frees the result. */
struct bitmap *nodes_of_agent(const struct core *core, peer_id agent);

/* Its jobs end as NODE_FAIL, or are requeued. If it has no agent, its shares are given up. */
void node_stop_jobs(struct core *core, const struct node *node, const char *why);

/* Drains it until an administrator resumes it. A reason that it has already stays. */
void node_drain_for_fault(struct core *core, struct node *node, uint64_t job_id, const char *fault);

/* A node's own words, made printable and cut to the length of a reason, in the arena. */
char *node_tame_text(const char *text, struct arena *arena);

MUST_USE enum err_code nodes_act(struct core *core, const struct caller *caller,
                                 const ActOnNodes *act, struct err *err);

#endif
