/* call_queue.h - where users' calls, and the next pieces of their listings, wait to be served
 * fairly (net/turns.h). It serves a few at a time, and lets the loop hear new callers in between.
 */
#ifndef CONTROLLER_CALL_QUEUE_H
#define CONTROLLER_CALL_QUEUE_H

#include "controller/server.h"

struct call_queue;

/* It may close the connection. */
typedef void call_queue_serve_fn(struct connection *connection);

struct call_queue *call_queue_new(struct event_base *loop, call_queue_serve_fn *serve);
void call_queue_free(struct call_queue *queue);

/* For a call that has just been read. */
void call_queue_add_call(struct call_queue *queue, struct connection *connection);

/* Whether one was added since it last served any. */
bool call_queue_has_new_call(const struct call_queue *queue);

/* For a call that has been served before. */
void call_queue_add_sequel(struct call_queue *queue, struct connection *connection);

/* The connection's work counts against its user until its reply has left the engine, or it closes.
 */
void call_queue_note_delivery(struct call_queue *queue, struct connection *connection);
void call_queue_remove(struct call_queue *queue, struct connection *connection);

/* A worker is done with what it was given at connection->on_worker_since_us. */
void call_queue_note_worker(struct call_queue *queue, const struct connection *connection);

#endif
