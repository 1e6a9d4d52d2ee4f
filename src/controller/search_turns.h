/* search_turns.h - turns at the history. Each user has only a few searches under way, and the rest
 * of theirs wait, so that another's never queues behind them all.
 */
#ifndef CONTROLLER_SEARCH_TURNS_H
#define CONTROLLER_SEARCH_TURNS_H

#include "controller/server.h"

GHashTable *search_turns_new(void);

/* Whether the connection has a turn. If not, serving_go_on is called when it has. */
bool search_turns_begin(struct connection *connection);

/* Gives up its turn, or its place in the queue, if it has one. */
void search_turns_end(struct connection *connection);

#endif
