#include "tree/socket_pump.h"

#include <errno.h>
#include <sys/socket.h>

#include "base/alloc.h"
#include "net/unix.h"

enum {
    PIECE_BYTES = 64 << 10
};

/* It reads again only when all that it holds is written. */
struct flow {
    int from;
    int to;
    size_t start;
    size_t end;
    bool has_ended;
    bool is_refused; /* by `to`, which may still have something to say */
    char bytes[PIECE_BYTES];
};

struct socket_pump {
    struct flow in;
    struct flow out;
};

struct socket_pump *socket_pump_new(int client, int server)
{
    struct socket_pump *pump = xcalloc(1, sizeof *pump);
    pump->in.from = pump->out.to = client;
    pump->in.to = pump->out.from = server;
    return pump;
}

static void move(void *context)
{
    struct flow *flow = context;
    if (flow->start == flow->end) {
        ssize_t got = recv(flow->from, flow->bytes, sizeof flow->bytes, MSG_DONTWAIT);
        flow->has_ended = got == 0 || (got < 0 && errno != EAGAIN);
        if (got <= 0)
            return;
        flow->start = 0;
        flow->end = (size_t)got;
    }
    ssize_t sent = unix_send(flow->to, flow->bytes + flow->start, flow->end - flow->start, -1);
    if (sent >= 0)
        flow->start += (size_t)sent;
    else if (errno != EAGAIN)
        flow->is_refused = true;
    if (flow->is_refused)
        flow->start = flow->end;
}

static void watch(struct flow *flow, struct loop *loop)
{
    if (flow->start == flow->end)
        loop_watch(loop, flow->from, POLLIN, move, flow);
    else
        loop_watch(loop, flow->to, POLLOUT, move, flow);
}

void socket_pump_watch(struct socket_pump *pump, struct loop *loop)
{
    watch(&pump->in, loop);
    watch(&pump->out, loop);
}

/* A server may answer and hang up without having read the whole request. */
bool socket_pump_is_done(const struct socket_pump *pump)
{
    return pump->in.has_ended || pump->out.has_ended || pump->out.is_refused;
}
