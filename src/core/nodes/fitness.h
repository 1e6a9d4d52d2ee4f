/* fitness.h - what keeps a node from work besides an administrator: loss, too little hardware, a
 * failed health check, or what is left of superseded attempts.
 *
 * Each is kept apart from what administrators have set, and lifts by itself, so neither can undo
 * the other.
 */
#ifndef CORE_NODES_FITNESS_H
#define CORE_NODES_FITNESS_H

#include "core/state.h"

/* The second also asks upkeep.h. */
bool fitness_is_sound(const struct core *core, const struct node *node);
bool fitness_allows_work(const struct core *core, const struct node *node);

/* Adds them to a copy of the node's status, whose reason then lives in the arena. */
void fitness_describe(const struct core *core, const struct node *node, NodeStatus *status,
                      struct arena *arena);

/* `reason` may be NULL. */
void fitness_add_reason(NodeStatus *status, const char *reason, int64_t since_ms,
                        struct arena *arena);

bool fitness_has_health_check(const struct core *core);
void fitness_greeted(struct core *core, struct node *node, const Hello *hello);
void fitness_reported(struct core *core, struct node *node, const NodeReport *report);

/* Has the agents of those that are in trouble, or owe a check, check again now. */
void fitness_check_again(struct core *core, const struct bitmap *nodes);

void fitness_free(struct node *node);

#endif
