/* x_proxy.h - a display on this node that leads to the command's. The kernel says who connects,
 * and only the step's user may, so there is no cookie here to steal. */
#ifndef STEP_X_PROXY_H
#define STEP_X_PROXY_H

#include "step/callers.h"
#include "step/place.h"
#include "tree/tunnels.h"

/* Starts with a `listener` of -1. It must not move once it is open. */
struct x_proxy {
    int listener;
    uint32_t node;
    uint32_t opened;
    struct callers *callers;
    struct tunnels tunnels;
};

/* If the plan wants one here, and then it sets the place's display. A failure is a warning. */
void x_proxy_open(struct x_proxy *proxy, struct place *place, struct callers *callers);
void x_proxy_close(struct x_proxy *proxy);
void x_proxy_watch(struct x_proxy *proxy, struct loop *loop);

#endif
