#include "agent/uplink.h"

#include <stdbool.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/paths.h"
#include "model/wire.h"
#include "net/channel.h"
#include "net/unix.h"

enum {
    RETRY_US = 20000,
    QUIET_MS = 1000, /* a controller that keeps hanging up must not flood the log */
};

struct uplink {
    struct event_base *loop;
    struct event *retry;
    struct channel *channel;
    int64_t quiet_until_ms;
    bool loss_was_logged;
    const struct uplink_handlers *handlers;
    void *context;
};

static void retry_soon(struct uplink *uplink)
{
    evtimer_add(uplink->retry, &(struct timeval){.tv_usec = RETRY_US});
}

static void hang_up(struct uplink *uplink, const char *why)
{
    uplink->loss_was_logged = clock_steady_ms() >= uplink->quiet_until_ms;
    if (uplink->loss_was_logged) {
        log_warning("%s; jobs go on, and their ends are kept", why);
        uplink->quiet_until_ms = clock_steady_ms() + QUIET_MS;
    }
    channel_free(uplink->channel);
    uplink->channel = NULL;
    uplink->handlers->disconnected(uplink->context);
    retry_soon(uplink);
}

static void on_closed(void *uplink)
{
    hang_up(uplink, "lost the controller");
}

static void on_frame(void *context, const void *body, size_t length)
{
    struct uplink *uplink = context;
    AUTO_ARENA struct arena arena = {0};
    const ToAgent *message = wire_unpack(&arena, &to_agent__descriptor, body, length);
    if (message)
        uplink->handlers->message(uplink->context, message);
    else
        hang_up(uplink, "cannot understand the controller");
}

static void on_retry(UNUSED evutil_socket_t unused, UNUSED short what, void *context)
{
    static const struct channel_handlers handlers = {on_frame, on_closed};
    struct uplink *uplink = context;
    int fd = unix_connect(PATHS_SOCKET);
    if (fd < 0) {
        retry_soon(uplink);
        return;
    }
    if (uplink->loss_was_logged)
        log_info("connected to the controller again");
    uplink->channel = channel_new(uplink->loop, fd, &handlers, uplink);
    uplink->handlers->connected(uplink->context);
}

struct uplink *uplink_new(struct event_base *loop, const struct uplink_handlers *handlers,
                          void *context)
{
    struct uplink *uplink = xmalloc(sizeof *uplink);
    *uplink = (struct uplink){
        .loop = loop,
        .retry = evtimer_new(loop, on_retry, uplink),
        .handlers = handlers,
        .context = context,
    };
    evtimer_add(uplink->retry, &(struct timeval){0});
    return uplink;
}

void uplink_free(struct uplink *uplink)
{
    channel_free(uplink->channel);
    event_free(uplink->retry);
    free(uplink);
}

void uplink_send(struct uplink *uplink, const void *message)
{
    channel_send(uplink->channel, message);
}
