#include "tls/listener.h"

#include <errno.h>
#include <netdb.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/log.h"
#include "net/acceptor.h"
#include "net/ration.h"
#include "net/timer.h"

enum {
    PATIENCE_MS = 10000,
    EACH_TURN_US = 6000, /* several times the links' own, so that a whole cluster is soon back */
    MOST_ARRIVALS = 512,
    FAIR_SHARE = 8, /* of those, for one address, when there is no room */
    STAMPEDE_MS = 5000,
    STAMPEDE_PAUSE_MS = 20,
};

struct tls_listener {
    struct event_base *loop;
    struct acceptor *acceptor;
    struct credentials *credentials;
    const struct tls_listener_handlers *handlers;
    void *context;
    GQueue arrivals; /* oldest first */
    struct log_gate gate;
    struct ration *ration;
    int64_t stampede_until_ms; /* until then, a crowd is taken to be the cluster's own */
};

/* A connection whose peer has proved nothing. */
struct arrival {
    GList link;
    struct tls_listener *listener;
    struct tls_session *session;
    struct event *event;
    int64_t deadline_ms;
    char address[INET6_ADDRSTRLEN];
    struct rationed rationed;
    bool has_begun;
};

/* Ends the arrival, and gives its session to the caller. */
static struct tls_session *release(struct arrival *arrival)
{
    struct tls_session *session = arrival->session;
    g_queue_unlink(&arrival->listener->arrivals, &arrival->link);
    ration_leave(&arrival->rationed);
    event_free(arrival->event);
    free(arrival);
    return session;
}

static void turn_away(struct arrival *arrival, const char *why)
{
    if (log_gate_admits(&arrival->listener->gate, "refused connections"))
        log_warning("refused a connection from %s: %s", arrival->address, why);
    tls_free(release(arrival));
}

static void on_ready(evutil_socket_t fd, short what, void *context);

static void await(struct arrival *arrival, short what)
{
    int64_t left_ms = GREATER(arrival->deadline_ms - clock_steady_ms(), 0);
    event_assign(arrival->event, arrival->listener->loop, tls_fd(arrival->session), what, on_ready,
                 arrival);
    timer_add_ms(arrival->event, left_ms);
}

static void hear_petition(struct arrival *arrival)
{
    struct tls_listener *listener = arrival->listener;
    char bytes[TLS_RECORD_BYTES];
    ssize_t got = tls_read(arrival->session, bytes, sizeof bytes);
    if (got < 0 && errno == EAGAIN) {
        await(arrival, EV_READ);
    } else if (got <= 0) {
        turn_away(arrival, "it has no certificate");
    } else {
        listener->handlers->petitioned(listener->context, release(arrival), bytes, (size_t)got);
        explicit_bzero(bytes, (size_t)got);
    }
}

/* In a crowd, many do so in the backlog, and each would still cost half a handshake. The
 * doctor's probe does too, so it is not logged. */
static bool has_given_up(const struct arrival *arrival)
{
    return poll(&(struct pollfd){tls_fd(arrival->session), POLLRDHUP}, 1, 0) > 0;
}

static void admit(struct arrival *arrival)
{
    struct tls_listener *listener = arrival->listener;
    listener->stampede_until_ms = clock_steady_ms() + STAMPEDE_MS;
    listener->handlers->accepted(listener->context, release(arrival));
}

static void go_on(void *context)
{
    struct arrival *arrival = context;
    struct err err;
    short awaits = 0;
    bool is_first_step = !arrival->has_begun;
    arrival->has_begun = true;
    if (is_first_step && has_given_up(arrival))
        tls_free(release(arrival));
    else if (tls_shake(arrival->session, &awaits, &err))
        turn_away(arrival, err.message);
    else if (!awaits && tls_peer(arrival->session)->role != TLS_ROLE_NONE)
        admit(arrival);
    else if (clock_steady_ms() >= arrival->deadline_ms)
        turn_away(arrival, "it took too long to say who it is");
    else if (awaits)
        await(arrival, awaits);
    else
        hear_petition(arrival);
}

static void on_ready(UNUSED evutil_socket_t fd, UNUSED short what, void *context)
{
    struct arrival *arrival = context;
    if (ration_admits(&arrival->rationed))
        go_on(arrival);
}

static size_t count_from(const struct tls_listener *listener, const char *address)
{
    size_t count = 0;
    for (const GList *link = listener->arrivals.head; link; link = link->next)
        count += strcmp(((const struct arrival *)link->data)->address, address) == 0;
    return count;
}

/* Nodes that come back together do better to wait in the backlog than to begin again. A crowd that
 * stalls, or in which nobody has a certificate, is still cleared as fast as it comes. */
static bool is_in_stampede(const struct tls_listener *listener)
{
    if (listener->arrivals.length < MOST_ARRIVALS)
        return false;
    const struct arrival *oldest = listener->arrivals.head->data;
    int64_t now_ms = clock_steady_ms();
    return now_ms < listener->stampede_until_ms &&
           now_ms < oldest->deadline_ms - PATIENCE_MS + STAMPEDE_MS;
}

static void on_accept(void *context, int fd)
{
    struct tls_listener *listener = context;
    struct arrival *arrival = xmalloc(sizeof *arrival);
    struct tls_terms terms = {listener->credentials,
                              .welcomes_strangers = listener->handlers->petitioned != NULL,
                              .welcomes_controllers = listener->handlers->takes_controllers};
    *arrival = (struct arrival){{arrival},
                                listener,
                                tls_new(fd, terms),
                                evtimer_new(listener->loop, on_ready, arrival),
                                clock_steady_ms() + PATIENCE_MS,
                                .rationed = {listener->ration, go_on, arrival}};
    struct sockaddr_storage peer;
    socklen_t length = sizeof peer;
    if (getpeername(fd, (struct sockaddr *)&peer, &length) == 0)
        getnameinfo((struct sockaddr *)&peer, length, arrival->address, sizeof arrival->address,
                    NULL, 0, NI_NUMERICHOST);
    tcp_tune(fd);
    g_queue_push_tail_link(&listener->arrivals, &arrival->link);
    await(arrival, EV_READ);
    if (listener->arrivals.length > MOST_ARRIVALS) {
        bool greedy = count_from(listener, arrival->address) > FAIR_SHARE;
        turn_away(greedy ? arrival : g_queue_peek_head(&listener->arrivals),
                  "too many handshakes are in progress");
    }
    if (is_in_stampede(listener))
        acceptor_pause(listener->acceptor, STAMPEDE_PAUSE_MS);
}

struct tls_listener *tls_listener_new(struct event_base *loop, int fd,
                                      struct credentials *credentials,
                                      const struct tls_listener_handlers *handlers, void *context)
{
    struct tls_listener *listener = xmalloc(sizeof *listener);
    *listener = (struct tls_listener){loop,        acceptor_new(loop, fd, on_accept, listener),
                                      credentials, handlers,
                                      context,     .ration = ration_new(loop, EACH_TURN_US)};
    acceptor_ration(listener->acceptor, listener->ration);
    return listener;
}

void tls_listener_free(struct tls_listener *listener)
{
    if (!listener)
        return;
    acceptor_free(listener->acceptor);
    while (listener->arrivals.head)
        tls_free(release(g_queue_peek_head(&listener->arrivals)));
    ration_free(listener->ration);
    free(listener);
}
