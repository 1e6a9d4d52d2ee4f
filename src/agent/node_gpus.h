/* node_gpus.h - the declared GPUs of the agent's own node, with what the driver knows of them. */
#ifndef AGENT_NODE_GPUS_H
#define AGENT_NODE_GPUS_H

#include "base/arena.h"
#include "model/node.pb-c.h"

/* Fills the empty node_gpus, in the arena. Those that are found but not declared come last, so that
 * no job may use them.
 *
 * *found is a clone that the caller keeps and frees, NULL at first. The driver is asked again only
 * while it lacks something, so a GPU that fails never gives its position to another. Its answer is
 * not waited for, but serves a later call. */
void node_gpus_fill(const Hardware *declared, Hardware **found, Confinement *confinement,
                    struct arena *arena);

#endif
