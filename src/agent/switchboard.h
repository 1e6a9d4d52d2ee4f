/* switchboard.h - the agent's node socket and its port for other agents: see model/dial.proto.
 *
 * A call that may go on is handed to a shepherd, descriptor and all, or spliced to the agent of
 * another node. A call from another agent is spliced to a local socket, and then treated alike.
 */
#ifndef AGENT_SWITCHBOARD_H
#define AGENT_SWITCHBOARD_H

#include <event2/event.h>

#include "base/arena.h"
#include "model/dial.pb-c.h"
#include "tls/credentials.h"

struct switchboard;

struct switchboard_hooks {
    ProtobufCBinaryData (*grant_key)(void *context); /* empty while it is unknown */
    /* Sends the message, with a copy of `connection`, to the attempt's shepherd. */
    enum err_code (*hand_over)(void *context, const AttemptId *id, const ToAgent *message,
                               int connection, struct err *err);
    /* Adds the attempts that have not ended, unless they are known to be another user's. */
    void (*list)(void *context, uint32_t uid, struct arena *arena, NodeReply *reply);
    void *context;
};

/* In the working directory. Without credentials it opens no port. The caller owns the result.
 * It takes over `own_port`, a listening socket to use in place of the fixed port; -1 for none. */
MUST_USE enum err_code switchboard_new(struct event_base *loop, struct credentials *credentials,
                                       int own_port, struct switchboard_hooks hooks,
                                       struct switchboard **made, struct err *err);

/* Cuts the streams to other nodes. Accepts NULL. */
void switchboard_free(struct switchboard *board);

#endif
