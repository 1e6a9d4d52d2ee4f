/* conversation.h - what is said on one connection: a call is vetted, what it needs is fetched, and
 * it is put to the core; or an agent's reports are.
 */
#ifndef CONTROLLER_CONVERSATION_H
#define CONTROLLER_CONVERSATION_H

#include "controller/directory.h"
#include "controller/server.h"

/* This may close the connection. */
void conversation_heard(struct connection *connection, const void *body, size_t length);

/* All that was sent has gone out, so a listing may make its next piece. */
void conversation_go_on(struct connection *connection);

/* For the call queue. This may close the connection. */
void conversation_take_turn(struct connection *connection);

/* Whether a listing has pieces to come, which wait for conversation_go_on. */
bool conversation_has_more(const struct connection *connection);

void conversation_hung_up(struct connection *connection);
void conversation_free(struct connection *connection);

/* Its context is the server. */
directory_fn conversation_names_found;

/* For engine_hooks. */
void conversation_answer_waiter(void *context, peer_id peer, const Reply *message);

#endif
