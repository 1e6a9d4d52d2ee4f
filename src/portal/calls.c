/* calls.c - the portal's own calls to the controller. */
#include <errno.h>
#include <string.h>

#include "model/unfolding.h"
#include "model/wire.h"
#include "net/channel.h"
#include "net/unix.h"
#include "portal/portal.h"

struct portal_call {
    struct channel *channel;
    struct event *failing; /* if it could not connect */
    int cause;
    portal_call_fn *done;
    void *context;
};

void portal_call_withdraw(struct portal_call *call)
{
    if (!call)
        return;
    channel_free(call->channel);
    if (call->failing)
        event_free(call->failing);
    free(call);
}

static void on_closed(void *context)
{
    struct portal_call *call = context;
    struct err err;
    err_fill(&err, ERR_UNREACHABLE, "the controller does not answer: %s", strerror(call->cause));
    call->done(call->context, NULL, &err);
    portal_call_withdraw(call);
}

static void on_unconnected(UNUSED evutil_socket_t fd, UNUSED short what, void *call)
{
    on_closed(call);
}

static void on_frame(void *context, const void *body, size_t length)
{
    struct portal_call *call = context;
    AUTO_ARENA struct arena arena = {0};
    Reply *reply = wire_unpack(&arena, &reply__descriptor, body, length);
    if (!reply ||
        (reply->body_case == REPLY__BODY_CLUSTER && !unfold_nodes(reply->cluster, &arena))) {
        call->cause = EPROTO;
        on_closed(call);
        return;
    }
    if (reply->body_case == REPLY__BODY_FAILURE) {
        struct err err;
        err_fill(&err, reply->failure->code ? reply->failure->code : ERR_SYSTEM, "%s",
                 reply->failure->message);
        call->done(call->context, NULL, &err);
    } else {
        call->done(call->context, reply, NULL);
    }
    portal_call_withdraw(call);
}

struct portal_call *portal_call(struct portal *portal, const Call *message, portal_call_fn *done,
                                void *context)
{
    static const struct channel_handlers handlers = {on_frame, on_closed};
    struct portal_call *call = xmalloc(sizeof *call);
    *call = (struct portal_call){.cause = ECONNRESET, .done = done, .context = context};
    int fd = unix_connect(portal->socket_path);
    if (fd < 0) {
        call->cause = errno;
        call->failing = evtimer_new(portal->loop, on_unconnected, call);
        event_active(call->failing, 0, 0);
        return call;
    }
    call->channel = channel_new(portal->loop, fd, &handlers, call);
    channel_send(call->channel, message);
    return call;
}
