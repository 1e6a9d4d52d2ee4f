#include "net/acceptor.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/log.h"
#include "net/ration.h"
#include "net/timer.h"

enum {
    PAUSE_MS = 100,
    MOST_IN_A_TURN = 64, /* so that a flood of connections leaves time for those that are open */
};

struct acceptor {
    struct event *readable;
    struct event *pause;
    acceptor_fn *accepted;
    void *context;
    struct log_gate gate;
    struct rationed rationed;
};

void acceptor_pause(struct acceptor *acceptor, int64_t pause_ms)
{
    event_del(acceptor->readable);
    timer_add_ms(acceptor->pause, pause_ms);
}

/* Out of descriptors, most likely. Callers wait in the backlog meanwhile. */
static void take_a_pause(struct acceptor *acceptor)
{
    if (log_gate_admits(&acceptor->gate, "connections that cannot be accepted"))
        log_warning("cannot accept a connection: %s", strerror(errno));
    acceptor_pause(acceptor, PAUSE_MS);
}

static void accept_some(void *context)
{
    struct acceptor *acceptor = context;
    int listener = event_get_fd(acceptor->readable);
    event_add(acceptor->readable, NULL);
    for (int count = 0; count < MOST_IN_A_TURN && !evtimer_pending(acceptor->pause, NULL);
         count++) {
        int fd = accept4(listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
        if (fd < 0) {
            if (errno != EAGAIN && errno != EINTR && errno != ECONNABORTED)
                take_a_pause(acceptor);
            return;
        }
        acceptor->accepted(acceptor->context, fd);
    }
}

static void on_readable(UNUSED evutil_socket_t fd, UNUSED short what, void *context)
{
    struct acceptor *acceptor = context;
    if (ration_admits(&acceptor->rationed))
        accept_some(acceptor);
    else
        event_del(acceptor->readable);
}

static void on_pause_over(UNUSED evutil_socket_t fd, UNUSED short what, void *context)
{
    event_add(((struct acceptor *)context)->readable, NULL);
}

struct acceptor *acceptor_new(struct event_base *loop, int fd, acceptor_fn *accepted, void *context)
{
    struct acceptor *acceptor = xmalloc(sizeof *acceptor);
    *acceptor = (struct acceptor){event_new(loop, fd, EV_READ | EV_PERSIST, on_readable, acceptor),
                                  evtimer_new(loop, on_pause_over, acceptor), accepted, context};
    event_add(acceptor->readable, NULL);
    return acceptor;
}

void acceptor_ration(struct acceptor *acceptor, struct ration *ration)
{
    acceptor->rationed = (struct rationed){ration, accept_some, acceptor};
}

void acceptor_free(struct acceptor *acceptor)
{
    if (!acceptor)
        return;
    int fd = event_get_fd(acceptor->readable);
    ration_leave(&acceptor->rationed);
    event_free(acceptor->readable);
    event_free(acceptor->pause);
    close(fd);
    free(acceptor);
}
