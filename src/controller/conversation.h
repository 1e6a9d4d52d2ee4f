/* conversation.h - what is heard on one connection: a call, which goes on to serving.h, or an
 * agent's reports, which go to the core.
 */
#ifndef CONTROLLER_CONVERSATION_H
#define CONTROLLER_CONVERSATION_H

#include "controller/server.h"

/* This may close the connection. */
void conversation_heard(struct connection *connection, const void *body, size_t length);

void conversation_hung_up(struct connection *connection);
void conversation_free(struct connection *connection);

#endif
