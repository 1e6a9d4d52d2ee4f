/* uplink.h - the agent's connection to the controller, which it keeps trying to have. */
#ifndef AGENT_UPLINK_H
#define AGENT_UPLINK_H

#include <event2/event.h>

#include "model/agent.pb-c.h"

struct uplink;

/* Called only from the loop. Messages are borrowed. */
struct uplink_handlers {
    void (*connected)(void *context);
    void (*disconnected)(void *context);
    void (*message)(void *context, const ToAgent *message);
};

/* `handlers` must outlive it. */
struct uplink *uplink_new(struct event_base *loop, const struct uplink_handlers *handlers,
                          void *context);
void uplink_free(struct uplink *uplink);

/* Only while it is connected. */
void uplink_send(struct uplink *uplink, const void *message);

#endif
