/* desk.h - where users' calls, and the next pieces of their listings, wait to be served fairly
 * (net/turns.h). It serves a few at a time, and lets the loop hear new callers in between.
 */
#ifndef CONTROLLER_DESK_H
#define CONTROLLER_DESK_H

#include "controller/server.h"

struct desk;

/* It may close the connection. */
typedef void desk_fn(struct connection *connection);

struct desk *desk_new(struct event_base *loop, desk_fn *serve);
void desk_free(struct desk *desk);

/* For a call that has just been read. */
void desk_add_call(struct desk *desk, struct connection *connection);

/* For a call that has been served before. */
void desk_add_sequel(struct desk *desk, struct connection *connection);

/* The connection's work counts against its user until its reply has left the engine, or it closes.
 */
void desk_note_delivery(struct desk *desk, struct connection *connection);
void desk_remove(struct desk *desk, struct connection *connection);

/* A worker is done with what it was given at connection->on_worker_since_us. */
void desk_note_worker(struct desk *desk, const struct connection *connection);

#endif
