/* evhttp tells of a connection only by asking for its bufferevent, whose callbacks' argument is
 * then the evhttp_connection. The system tests pin that, by the limit on connections. */
#include "portal/front.h"

#include <event2/bufferevent_ssl.h>
#include <event2/keyvalq_struct.h>
#include <event2/listener.h>
#include <openssl/ssl.h>
#include <string.h>
#include <sys/queue.h>

#include "base/clock.h"
#include "base/io.h"
#include "base/log.h"
#include "portal/connection.h"
#include "tls/tcp.h"

enum {
    MOST_HELD_BYTES = 256 << 20,
    DESCRIPTORS_EACH = 3, /* its own, a worker's, and room for another front */
    LARGEST_WRITE = 256 << 10,
    ALL_METHODS = EVHTTP_REQ_GET | EVHTTP_REQ_HEAD | EVHTTP_REQ_POST | EVHTTP_REQ_PUT |
                  EVHTTP_REQ_PATCH | EVHTTP_REQ_DELETE | EVHTTP_REQ_OPTIONS,
};

struct front {
    struct portal *portal;
    front_fn *serve;
    void *context;
    struct evhttp *http;
    GHashTable *connections; /* by bufferevent */
    size_t most_connections;
    size_t held_bytes;
    GQueue fresh;
    GQueue waiting; /* for a request; the longest first */
    GQueue doomed;
    GPtrArray *finished; /* exchanges */
    struct event *tidying;
    struct event *sweeping;
    struct log_gate gate;
};

static void move_to(struct connection *connection, GQueue *queue)
{
    if (connection->queue)
        g_queue_unlink(connection->queue, &connection->link);
    connection->queue = queue;
    connection->since_ms = clock_steady_ms();
    if (queue)
        g_queue_push_tail_link(queue, &connection->link);
}

void connection_release(struct connection *connection)
{
    connection->front->held_bytes -= connection->held_bytes;
    connection->held_bytes = 0;
}

static void hold(struct connection *connection, size_t bytes)
{
    connection->held_bytes += bytes;
    connection->front->held_bytes += bytes;
    if (connection->front->held_bytes > MOST_HELD_BYTES)
        event_active(connection->front->tidying, 0, 0);
}

static void on_input(UNUSED struct evbuffer *input, const struct evbuffer_cb_info *change,
                     void *context)
{
    struct connection *connection = context;
    struct front *front = connection->front;
    if (change->n_added == 0 || connection->queue != &front->waiting)
        return;
    if (connection->held_bytes == 0)
        move_to(connection, &front->waiting);
    hold(connection, change->n_added);
}

static void on_closed(UNUSED struct evhttp_connection *http, void *context)
{
    struct connection *connection = context;
    if (connection->exchange)
        exchange_lose(connection->exchange);
    connection_release(connection);
    move_to(connection, NULL);
    evbuffer_remove_cb(bufferevent_get_input(connection->stream), on_input, connection);
    g_hash_table_remove(connection->front->connections, connection->stream);
    bufferevent_decref(connection->stream);
    free(connection);
}

static void hang_up(struct connection *connection)
{
    struct evhttp_connection *http = connection->http;
    if (http)
        evhttp_connection_set_closecb(http, NULL, NULL);
    on_closed(http, connection);
    if (http)
        evhttp_connection_free(http);
}

static void on_answer_written(UNUSED struct evhttp_request *http, void *connection)
{
    connection_release(connection);
}

void connection_finish_exchange(struct connection *connection)
{
    struct front *front = connection->front;
    struct evhttp_request *http = connection->exchange->http;
    hold(connection, evbuffer_get_length(evhttp_request_get_output_buffer(http)) +
                         evbuffer_get_length(bufferevent_get_output(connection->stream)));
    evhttp_request_set_on_complete_cb(http, on_answer_written, connection);
    g_ptr_array_add(front->finished, g_steal_pointer(&connection->exchange));
    move_to(connection, &front->waiting);
    event_active(front->tidying, 0, 0);
}

void connection_doom(struct connection *connection)
{
    bufferevent_disable(connection->stream, EV_READ | EV_WRITE);
    bufferevent_setcb(connection->stream, NULL, NULL, NULL, NULL);
    move_to(connection, &connection->front->doomed);
    event_active(connection->front->tidying, 0, 0);
}

static void adopt(struct connection *connection)
{
    void *http = NULL;
    bufferevent_getcb(connection->stream, NULL, NULL, NULL, &http);
    connection->http = http;
    if (!http) {
        hang_up(connection);
        return;
    }
    evhttp_connection_set_closecb(http, on_closed, connection);
    evbuffer_add_cb(bufferevent_get_input(connection->stream), on_input, connection);
    move_to(connection, &connection->front->waiting);
}

static void make_room(struct front *front)
{
    for (GList *link = front->waiting.head; link;) {
        bool is_crowded = g_hash_table_size(front->connections) > front->most_connections;
        if (!is_crowded && front->held_bytes <= MOST_HELD_BYTES)
            return;
        struct connection *connection = link->data;
        link = link->next;
        if (!is_crowded && connection->held_bytes <= FRONT_MOST_HEADER_BYTES)
            continue;
        if (log_gate_admits(&front->gate, "connections that are closed to make room"))
            log_warning("closed a connection, since there are too many %s",
                        is_crowded ? "open" : "large requests and answers under way");
        hang_up(connection);
    }
}

static void tidy(UNUSED evutil_socket_t fd, UNUSED short what, void *context)
{
    struct front *front = context;
    while (front->fresh.head)
        adopt(g_queue_peek_head(&front->fresh));
    while (front->doomed.head)
        hang_up(g_queue_peek_head(&front->doomed));
    make_room(front);
    g_ptr_array_set_size(front->finished, 0);
}

/* A caller who is still reading the last answer has the bufferevent's own time-out. */
static void sweep(UNUSED evutil_socket_t fd, UNUSED short what, void *context)
{
    struct front *front = context;
    int64_t oldest_ms =
        clock_steady_ms() - front->portal->settings->request_timeout_s * INT64_C(1000);
    for (struct connection *connection = NULL;
         (connection = g_queue_peek_head(&front->waiting)) && connection->since_ms < oldest_ms;) {
        if (evbuffer_get_length(bufferevent_get_output(connection->stream)) > 0)
            move_to(connection, &front->waiting);
        else
            hang_up(connection);
    }
}

static struct bufferevent *on_connection(struct event_base *loop, void *context)
{
    struct front *front = context;
    SSL_CTX *tls = front->portal->tls;
    struct bufferevent *stream =
        tls ? bufferevent_openssl_socket_new(loop, -1, SSL_new(tls), BUFFEREVENT_SSL_ACCEPTING,
                                             BEV_OPT_CLOSE_ON_FREE)
            : bufferevent_socket_new(loop, -1, BEV_OPT_CLOSE_ON_FREE);
    if (!stream)
        abort(); /* out of memory, and evhttp would go on without TLS */
    bufferevent_set_max_single_write(stream, LARGEST_WRITE);
    bufferevent_incref(stream);
    struct connection *connection = xmalloc(sizeof *connection);
    *connection = (struct connection){.front = front, .stream = stream, .link.data = connection};
    g_hash_table_insert(front->connections, stream, connection);
    move_to(connection, &front->fresh);
    event_active(front->tidying, 0, 0);
    return stream;
}

/* evhttp takes the body of a HEAD for the next request. It also goes by the first of two lengths,
 * and by a length beside a coding. A proxy in front may have read otherwise, and vouched for bytes
 * that it never saw as a request. */
static bool has_one_length(struct evhttp_request *http)
{
    bool is_head = evhttp_request_get_command(http) == EVHTTP_REQ_HEAD;
    size_t taken = evbuffer_get_length(evhttp_request_get_input_buffer(http));
    size_t count = 0;
    const struct evkeyval *header = NULL;
    TAILQ_FOREACH(header, evhttp_request_get_input_headers(http), next)
    {
        const char *value = header->value;
        bool is_length = g_ascii_strcasecmp(header->key, "Content-Length") == 0;
        bool is_coding = g_ascii_strcasecmp(header->key, "Transfer-Encoding") == 0;
        count += is_length || is_coding;
        if (count > 1 || strpbrk(header->key, " \t") ||
            (is_length && !g_ascii_string_to_unsigned(value, 10, taken, taken, NULL, NULL)) ||
            (is_coding && (is_head || g_ascii_strcasecmp(value, "chunked") != 0)))
            return false;
    }
    return true;
}

static void on_request(struct evhttp_request *http, void *context)
{
    struct front *front = context;
    struct connection *connection = g_hash_table_lookup(
        front->connections, evhttp_connection_get_bufferevent(evhttp_request_get_connection(http)));
    if (connection->queue == &front->fresh)
        adopt(connection);
    move_to(connection, NULL);
    struct exchange *exchange = connection->exchange =
        exchange_new(front->portal, connection, http);
    struct err err;
    if (!has_one_length(http)) {
        exchange_set_header(exchange, "Connection", "close");
        exchange_refuse(exchange, 400, "invalid", "where the request's body ends is not clear");
    } else if (front->serve(front->context, exchange, &err)) {
        exchange_fail(exchange, &err);
    }
}

static void resume_accepting(UNUSED evutil_socket_t fd, UNUSED short what, void *listener)
{
    evconnlistener_enable(listener);
}

/* Out of descriptors, most likely. Callers wait in the backlog meanwhile. */
static void pause_accepting(struct evconnlistener *listener, UNUSED void *http)
{
    log_warning("cannot accept a connection: %s", strerror(errno));
    evconnlistener_disable(listener);
    event_base_once(evconnlistener_get_base(listener), -1, EV_TIMEOUT, resume_accepting, listener,
                    &(struct timeval){1, 0});
}

struct front *front_new(struct portal *portal, int fd, front_fn *serve, void *context)
{
    struct rlimit files = {0};
    getrlimit(RLIMIT_NOFILE, &files);
    struct front *front = xmalloc(sizeof *front);
    *front = (struct front){
        .portal = portal,
        .serve = serve,
        .context = context,
        .http = evhttp_new(portal->loop),
        .connections = g_hash_table_new(NULL, NULL),
        .most_connections =
            LESSER(portal->settings->connections, files.rlim_cur / DESCRIPTORS_EACH),
        .finished = g_ptr_array_new_with_free_func(exchange_free),
        .tidying = evtimer_new(portal->loop, tidy, front),
        .sweeping = event_new(portal->loop, -1, EV_PERSIST, sweep, front),
    };
    event_add(front->sweeping, &(struct timeval){1, 0});
    evhttp_set_allowed_methods(front->http, ALL_METHODS);
    evhttp_set_max_body_size(front->http, FRONT_MOST_BODY_BYTES);
    evhttp_set_max_headers_size(front->http, FRONT_MOST_HEADER_BYTES);
    evhttp_set_flags(front->http, EVHTTP_SERVER_LINGERING_CLOSE);
    evhttp_set_timeout_tv(front->http, &(struct timeval){portal->settings->request_timeout_s, 0});
    evhttp_set_default_content_type(front->http, NULL);
    evhttp_set_bevcb(front->http, on_connection, front);
    evhttp_set_gencb(front->http, on_request, front);
    tcp_tune(fd); /* which its connections inherit */
    struct evconnlistener *listener = evconnlistener_new(
        portal->loop, NULL, NULL, LEV_OPT_CLOSE_ON_FREE | LEV_OPT_CLOSE_ON_EXEC, 0, fd);
    evconnlistener_set_error_cb(listener, pause_accepting);
    evhttp_bind_listener(front->http, listener);
    return front;
}

void front_free(struct front *front)
{
    if (!front)
        return;
    tidy(-1, 0, front);
    GList *all = g_hash_table_get_values(front->connections);
    for (const GList *link = all; link; link = link->next)
        hang_up(link->data);
    g_list_free(all);
    evhttp_free(front->http);
    g_hash_table_destroy(front->connections);
    g_ptr_array_free(front->finished, true);
    event_free(front->tidying);
    event_free(front->sweeping);
    free(front);
}
