/* portal.h - what all parts of drover-portal share. There is one, with one event loop, on which
 * nothing may block or touch a user's file.
 */
#ifndef PORTAL_PORTAL_H
#define PORTAL_PORTAL_H

#include <event2/event.h>

#include "base/arena.h"
#include "base/err.h"
#include "model/call.pb-c.h"
#include "site/portal.h"
#include "site/site.h"

/* A part that keeps state has a pointer here, which parts.c sets and frees. */
struct portal {
    struct event_base *loop;
    const char *folder;      /* the cluster's, or the node's; absolute */
    const char *socket_path; /* where calls to the controller go */
    const struct site *site; /* a reload replaces it: keep nothing of it across turns of the loop */
    const struct site_portal *settings; /* as they were when the portal started */
    bool has_tls;                       /* callers come by https */
    uint16_t port;
    bool is_alone;    /* the cluster is this machine, and has no authority */
    bool is_for_site; /* it is on a machine that `drover init` or `drover join` set up */
    int listener;     /* until the gate has it */
    struct ssl_ctx_st *tls;
    struct renewal *renewal;
    struct site_watch *site_watch;
    int apps_listener;
    struct app_origin *apps;
    struct events *events;
    struct door *door;
    struct gate *gate;
    struct cache *cache;
    struct routes *routes;
    struct valets *valets;
};

/* A call to the controller, as the portal's own user, that does not block. `done` is called once,
 * from the loop, unless the call is withdrawn first. It has either a reply, which it may use until
 * it returns, or else an error; a Failure comes as the error. The reply must be of one
 * piece. Nothing is tried again. */
struct portal_call;
typedef void portal_call_fn(void *context, Reply *reply, const struct err *err);

struct portal_call *portal_call(struct portal *portal, const Call *message, portal_call_fn *done,
                                void *context);

/* Only before `done` is called. Accepts NULL. */
void portal_call_withdraw(struct portal_call *call);

#endif
