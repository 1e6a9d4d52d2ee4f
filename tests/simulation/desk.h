/* desk.h - a controller's connections: what controller/conversation.c does for the engine, less the
 * directory, the hook and the threads. */
#ifndef SIMULATION_DESK_H
#define SIMULATION_DESK_H

#include "head.h"

struct engine_hooks desk_hooks(struct head *head, const struct grant_key *key);

/* Connects, and gives the caller's end; NULL if nothing answers. `node` is NULL for a command. */
struct end *desk_dial(struct cable *cable, enum who who, const char *node);

void desk_beat(struct head *head);

/* The controller has gone without a word. */
void desk_abandon(struct head *head, int64_t most_silence_ms);

#endif
