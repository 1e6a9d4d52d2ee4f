#include "agent/splice.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/alloc.h"
#include "net/haste.h"
#include "net/unix.h"
#include "tls/tcp.h"

enum {
    CHUNK_BYTES = 256 << 10
};

static const struct timeval watch_period = {5, 0};

/* One direction. Its source is not read while its sink has yet to take something. */
struct flow {
    struct splice *splice;
    bool outward;
    struct event *readable;
    struct event *writable;
    struct buf waiting;
    size_t written;
    bool source_ended;
};

struct splice {
    int local;
    struct tls_session *peer;
    struct flow out;
    struct flow in;
    struct event *watch;
    splice_ended_fn *ended;
    void *context;
};

/* How many bytes are done with. Those for a broken sink are dropped, so that the other direction
 * can still deliver what that side said last; it then finds the end. */
static size_t write_some(const struct flow *flow, const char *bytes, size_t length)
{
    const struct splice *splice = flow->splice;
    ssize_t sent = flow->outward ? tls_write(splice->peer, bytes, length)
                                 : unix_send(splice->local, bytes, length, -1);
    if (sent >= 0)
        return (size_t)sent;
    if (errno == EAGAIN)
        return 0;
    shutdown(flow->outward ? tls_fd(splice->peer) : splice->local, SHUT_RDWR);
    return length;
}

static void await_sink(struct flow *flow)
{
    event_del(flow->readable);
    event_add(flow->writable, NULL);
}

static void pass_on(struct flow *flow, const char *bytes, size_t length)
{
    size_t done = write_some(flow, bytes, length);
    if (done == length)
        return;
    buf_add(&flow->waiting, bytes + done, length - done);
    await_sink(flow);
}

static void on_writable(UNUSED evutil_socket_t fd, UNUSED short what, void *context)
{
    struct flow *flow = context;
    if (flow->source_ended) {
        if (tls_end_writing(flow->splice->peer) || errno != EAGAIN)
            event_del(flow->writable);
        return;
    }
    flow->written +=
        write_some(flow, flow->waiting.data + flow->written, flow->waiting.len - flow->written);
    if (flow->written < flow->waiting.len)
        return;
    buf_free(&flow->waiting);
    flow->written = 0;
    event_del(flow->writable);
    event_add(flow->readable, NULL);
}

static ssize_t read_local(const struct splice *splice, char *chunk, size_t room)
{
    IN_HASTE;
    return read(splice->local, chunk, room);
}

static void on_readable(UNUSED evutil_socket_t fd, UNUSED short what, void *context)
{
    struct flow *flow = context;
    struct splice *splice = flow->splice;
    char chunk[CHUNK_BYTES];
    ssize_t got = flow->outward ? read_local(splice, chunk, sizeof chunk)
                                : tls_read(splice->peer, chunk, sizeof chunk);
    if (got > 0) {
        pass_on(flow, chunk, (size_t)got);
    } else if (got < 0 && errno == EAGAIN) {
        return;
    } else if (flow->outward) {
        /* The peer closes first: a close here could reset what it has yet to read. */
        flow->source_ended = true;
        await_sink(flow);
    } else {
        splice->ended(splice->context, got < 0 && errno == EPROTO ? tls_trouble(splice->peer) : "");
    }
}

/* Keep-alives test only an idle peer, and a limit on waiting would also cut one whose reader has
 * merely paused. This one has been asked again and again, and has not answered. */
static void on_watch(UNUSED evutil_socket_t fd, UNUSED short what, void *context)
{
    struct splice *splice = context;
    struct tcp_info info = {0};
    getsockopt(tls_fd(splice->peer), IPPROTO_TCP, TCP_INFO, &info, &(socklen_t){sizeof info});
    if (info.tcpi_retransmits + info.tcpi_probes > 1 &&
        info.tcpi_last_ack_recv >= TCP_DEAD_AFTER_S * 1000)
        splice->ended(splice->context, "it has stopped answering");
}

static void start_flow(struct flow *flow, struct splice *splice, struct event_base *loop,
                       int source, int sink)
{
    *flow = (struct flow){
        .splice = splice,
        .outward = source == splice->local,
        .readable = event_new(loop, source, EV_READ | EV_PERSIST, on_readable, flow),
        .writable = event_new(loop, sink, EV_WRITE | EV_PERSIST, on_writable, flow),
    };
    event_add(flow->readable, NULL);
}

struct splice *splice_new(struct event_base *loop, int local, struct tls_session *peer,
                          const struct buf *opening, splice_ended_fn *ended, void *context)
{
    struct splice *splice = xmalloc(sizeof *splice);
    *splice = (struct splice){local, peer, .ended = ended, .context = context};
    unix_widen(local);
    start_flow(&splice->out, splice, loop, local, tls_fd(peer));
    start_flow(&splice->in, splice, loop, tls_fd(peer), local);
    splice->watch = event_new(loop, -1, EV_PERSIST, on_watch, splice);
    event_add(splice->watch, &watch_period);
    if (opening)
        pass_on(&splice->out, opening->data, opening->len);
    return splice;
}

static void stop_flow(struct flow *flow)
{
    event_free(flow->readable);
    event_free(flow->writable);
    buf_free(&flow->waiting);
}

void splice_free(struct splice *splice)
{
    if (!splice)
        return;
    stop_flow(&splice->out);
    stop_flow(&splice->in);
    event_free(splice->watch);
    haste_close(&splice->local);
    tls_free(splice->peer);
    free(splice);
}
