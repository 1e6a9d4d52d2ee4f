/* route.h - whether a caller may dial a step, and which way the call goes. It does no I/O. */
#ifndef AGENT_ROUTE_H
#define AGENT_ROUTE_H

#include <sys/types.h>

#include "base/arena.h"
#include "model/dial.pb-c.h"
#include "tls/certificate.h"

struct route_caller {
    const struct tls_holder *peer; /* another node's agent; NULL for a process of this host */
    uid_t uid;                     /* of that process */
};

struct route {
    AttemptId id;
    const StepShare *elsewhere; /* NULL if the node is this agent's */
};

/* `own_name` is NULL for an agent that stands for every node. The result points into the arena. */
MUST_USE enum err_code route_dial(const Dial *dial, struct route_caller caller,
                                  ProtobufCBinaryData grant_key, const char *own_name,
                                  struct arena *arena, struct route *route, struct err *err);

#endif
