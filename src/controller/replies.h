/* replies.h - what the controller says to a caller. It leaves once the engine has committed all
 * that came before it. */
#ifndef CONTROLLER_REPLIES_H
#define CONTROLLER_REPLIES_H

#include "controller/server.h"

/* With no message, nothing is sent, but serving_go_on follows the commit all the same. */
void replies_send(struct connection *connection, const Reply *message);
void replies_refuse(struct connection *connection, const struct err *err);

/* Sends the core's answer, with what the core cannot know. */
void replies_send_answer(struct connection *connection, Reply *message, struct arena *arena);

/* For engine_hooks. Its context is the server. */
void replies_answer_waiter(void *context, peer_id peer, const Reply *message);

#endif
