/* nodes.h - compute nodes with a real agent's link, heartbeat and table of attempts, on which a
 * script only pretends to run.
 *
 * Each script is given a length, a random part of its time limit. They end in the order that this
 * implies, but when nodes_end_scripts says, so time passes as fast as the caller likes.
 *
 * The nodes have the same incarnation in every run. So the controller takes what an earlier run
 * left running to have missed its launch, and launches it again.
 */
#ifndef EMULATOR_NODES_H
#define EMULATOR_NODES_H

#include <event2/event.h>

#include "emulator/tally.h"
#include "tls/credentials.h"

struct nodes;

/* The credentials and the tally must outlive the result, which the caller owns. */
struct nodes *nodes_new(struct event_base *loop, struct credentials *const *credentials,
                        size_t count, struct tally *tally);
void nodes_free(struct nodes *nodes);

/* Fewer, if too few run or the controller is far behind. */
void nodes_end_scripts(struct nodes *nodes, size_t count);

#endif
