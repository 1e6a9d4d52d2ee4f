#include "step/x_proxy.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/io.h"
#include "net/unix.h"
#include "tree/x_server.h"

/* Above those that X servers and sshd usually take. */
enum {
    FIRST_DISPLAY = 2000,
    LAST_DISPLAY = 20000,
};

static bool is_wanted(const struct place *place)
{
    X11Nodes nodes = place->plan->x11;
    uint32_t share = place->setup->share;
    return nodes == X11_NODES__X11_ON_ALL || (nodes == X11_NODES__X11_ON_FIRST && share == 0) ||
           (nodes == X11_NODES__X11_ON_LAST && share + 1 == place->setup->step->n_shares);
}

static void send_up(void *context, const Tunnelled *piece)
{
    callers_send(((struct x_proxy *)context)->callers, UP(X11, .x11 = (Tunnelled *)piece));
}

/* 0 if none could be had. */
static unsigned take_display(int listener)
{
    for (unsigned display = FIRST_DISPLAY; display <= LAST_DISPLAY; display++) {
        struct sockaddr_storage address;
        socklen_t length = x_server_abstract_address(display, &address);
        if (bind(listener, (struct sockaddr *)&address, length) == 0)
            return listen(listener, SOMAXCONN) == 0 ? display : 0;
        if (errno != EADDRINUSE)
            break;
    }
    return 0;
}

void x_proxy_open(struct x_proxy *proxy, struct place *place, struct callers *callers)
{
    if (!is_wanted(place))
        return;
    *proxy = (struct x_proxy){socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0),
                              place->setup->share, .callers = callers,
                              .tunnels = {.send = send_up, .context = proxy}};
    place->display = take_display(proxy->listener);
    if (place->display)
        return;
    callers_warn(callers, "cannot forward X11 on %s: %s", place->share->node, strerror(errno));
    io_close(&proxy->listener);
}

void x_proxy_close(struct x_proxy *proxy)
{
    io_close(&proxy->listener);
    tunnels_free(&proxy->tunnels);
}

static void admit(void *context)
{
    struct x_proxy *proxy = context;
    AUTO_CLOSE int client = accept4(proxy->listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    AUTO_ARENA struct arena arena = {0};
    Owner peer = OWNER__INIT;
    struct err err;
    if (client < 0 || unix_identify(client, &peer, &arena, &err) || peer.uid != getuid())
        return;
    Tunnelled piece = TUNNELLED__INIT;
    piece.node = proxy->node;
    piece.number = proxy->opened++;
    piece.opens = true;
    send_up(proxy, &piece);
    tunnels_add(&proxy->tunnels, piece.node, piece.number, io_take(&client));
}

void x_proxy_watch(struct x_proxy *proxy, struct loop *loop)
{
    loop_watch(loop, proxy->listener, POLLIN, admit, proxy);
    tunnels_watch(&proxy->tunnels, loop);
}
