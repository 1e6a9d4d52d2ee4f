#include "pmix/proxy.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/event.h>
#include <event2/listener.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdbool.h>
#include <unistd.h>

#include "base/io.h"

static void on_read(struct bufferevent *from, void *to)
{
    bufferevent_write_buffer(to, bufferevent_get_input(from));
}

static void on_flushed(struct bufferevent *side, UNUSED void *context)
{
    bufferevent_free(side);
}

static void on_last_trouble(struct bufferevent *side, UNUSED short what, UNUSED void *context)
{
    bufferevent_free(side);
}

static void on_trouble(struct bufferevent *side, UNUSED short what, void *other)
{
    bufferevent_free(side);
    if (evbuffer_get_length(bufferevent_get_output(other)) == 0) {
        bufferevent_free(other);
        return;
    }
    bufferevent_disable(other, EV_READ);
    bufferevent_setcb(other, NULL, on_flushed, on_last_trouble, NULL);
}

static struct bufferevent *new_side(struct event_base *loop, int fd)
{
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){true}, sizeof(int));
    evutil_make_socket_nonblocking(fd);
    struct bufferevent *side = bufferevent_socket_new(loop, fd, BEV_OPT_CLOSE_ON_FREE);
    bufferevent_enable(side, EV_READ);
    return side;
}

static void on_accept(struct evconnlistener *listener, evutil_socket_t fd,
                      UNUSED struct sockaddr *address, UNUSED int length, void *server_address)
{
    AUTO_CLOSE int task = fd;
    AUTO_CLOSE int server = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (server < 0 ||
        connect(server, (struct sockaddr *)server_address, sizeof(struct sockaddr_in)) < 0)
        return;
    struct event_base *loop = evconnlistener_get_base(listener);
    struct bufferevent *near = new_side(loop, io_take(&task));
    struct bufferevent *far = new_side(loop, io_take(&server));
    bufferevent_setcb(near, on_read, NULL, on_trouble, far);
    bufferevent_setcb(far, on_read, NULL, on_trouble, near);
}

void proxy_serve(int listener, uint16_t server_port)
{
    struct sockaddr_in server = {AF_INET, htons(server_port), {htonl(INADDR_LOOPBACK)}};
    struct event_base *loop = event_base_new();
    if (loop && evconnlistener_new(loop, on_accept, &server, 0, 0, listener))
        event_base_dispatch(loop);
    _exit(1);
}
