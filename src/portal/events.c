#include "portal/events.h"

#include <glib.h>
#include <inttypes.h>
#include <string.h>

#include "api/sse.h"
#include "base/number.h"
#include "base/random.h"
#include "portal/edition.h"
#include "portal/subscription.h"
#include "portal/tables.h"

enum {
    /* A stream with more than its part of these unsent is skipped, and later told so. */
    QUEUED_BYTES_A_STREAM = 128 << 10,
    QUEUED_BYTES_A_USER = 4 << 20,
    STALLED_KEEP_ALIVES = 4, /* and then it is cut */
    KEPT_EDITIONS = 300,
    KEPT_BYTES = 4 << 20,
};

struct events {
    struct portal *portal;
    struct subscription *subscription; /* NULL while nobody listens */
    struct event *keep_alive;
    enum {
        AWAITED,
        HEARD,
        LOST
    } controller;
    char *site_digest;
    GQueue streams;
    GHashTable *counts; /* of streams, by uid */

    /* Editions are numbered from a random start, and a number is skipped at each gap. */
    uint64_t number;
    GQueue kept; /* the latest, with no gap between */
};

struct stream {
    GList link;
    struct events *events;
    struct exchange *exchange;
    struct interest interest;
    bool has_begun; /* it has had its first `resync` or `resumed` */
    bool is_behind;
    unsigned stalls;
};

static size_t count_of(const struct events *events, uint32_t uid)
{
    return GPOINTER_TO_SIZE(g_hash_table_lookup(events->counts, GSIZE_TO_POINTER(uid)));
}

static void set_count(struct events *events, uint32_t uid, size_t count)
{
    if (count > 0)
        g_hash_table_insert(events->counts, GSIZE_TO_POINTER(uid), GSIZE_TO_POINTER(count));
    else
        g_hash_table_remove(events->counts, GSIZE_TO_POINTER(uid));
}

static void on_gone(void *context)
{
    struct stream *stream = context;
    struct events *events = stream->events;
    set_count(events, stream->interest.uid, count_of(events, stream->interest.uid) - 1);
    g_queue_unlink(&events->streams, &stream->link);
    free(stream);
}

/* It empties `text`. */
static void send_text(struct stream *stream, struct buf *text)
{
    const struct events *events = stream->events;
    size_t allowed = QUEUED_BYTES_A_USER / count_of(events, stream->interest.uid);
    stream->is_behind |= text->len > 0 && exchange_queued_bytes(stream->exchange) >
                                              LESSER(allowed, QUEUED_BYTES_A_STREAM);
    if (text->len > 0 && !stream->is_behind) {
        if (stream->has_begun)
            sse_set_id(text, "%" PRIu64, events->number);
        exchange_add_body(stream->exchange, text->data, text->len);
    }
    buf_truncate(text, 0);
}

static void send_resync(struct stream *stream, const char *cause)
{
    AUTO_BUF struct buf text = {0};
    sse_add(&text, "resync", json_pack("{ss}", "cause", stream->has_begun ? cause : "opened"));
    stream->has_begun = true;
    send_text(stream, &text);
}

static void send_down(struct stream *stream)
{
    AUTO_BUF struct buf text = {0};
    sse_add(&text, "down", json_pack("{ss}", "message", "the controller does not answer"));
    send_text(stream, &text);
}

static void on_drained(void *context)
{
    struct stream *stream = context;
    if (!stream->is_behind)
        return;
    stream->is_behind = false;
    stream->stalls = 0;
    if (stream->events->controller == LOST)
        send_down(stream);
    else
        send_resync(stream, "missed");
}

static void forget_editions(struct events *events)
{
    g_queue_clear_full(&events->kept, (GDestroyNotify)edition_free);
    events->number++;
}

static void keep(struct events *events, struct edition *edition)
{
    g_queue_push_tail(&events->kept, edition);
    size_t bytes = 0;
    for (const GList *each = events->kept.head; each; each = each->next)
        bytes += edition_size(each->data);
    while (events->kept.length > KEPT_EDITIONS || (bytes > KEPT_BYTES && events->kept.length > 0)) {
        struct edition *oldest = g_queue_pop_head(&events->kept);
        bytes -= edition_size(oldest);
        edition_free(oldest);
    }
}

static void hear_of_gap(struct events *events, const char *site_digest, bool is_first)
{
    const char *cause = is_first ? "reconnected" : "missed";
    if (events->site_digest && strcmp(events->site_digest, site_digest) != 0)
        cause = "site";
    free(events->site_digest);
    events->site_digest = xstrdup(site_digest);
    events->controller = HEARD;
    forget_editions(events);
    for (const GList *each = events->streams.head; each; each = each->next)
        send_resync(each->data, cause);
}

static void on_heard(void *context, const Bulletin *bulletin, bool is_first)
{
    struct events *events = context;
    if (bulletin->missed)
        hear_of_gap(events, bulletin->site_digest, is_first);
    if (bulletin->missed || bulletin__get_packed_size(bulletin) == 0)
        return;
    struct edition *edition = edition_new(bulletin);
    events->number++;
    AUTO_BUF struct buf text = {0};
    for (const GList *each = events->streams.head; each; each = each->next) {
        struct stream *stream = each->data;
        if (!stream->is_behind)
            edition_add(edition, &stream->interest, &text);
        send_text(stream, &text);
    }
    keep(events, edition);
}

static void on_lost(void *context)
{
    struct events *events = context;
    events->controller = LOST;
    for (const GList *each = events->streams.head; each; each = each->next)
        send_down(each->data);
}

static void on_keep_alive(UNUSED evutil_socket_t fd, UNUSED short what, void *context)
{
    struct events *events = context;
    if (events->streams.length == 0) {
        subscription_free(g_steal_pointer(&events->subscription));
        event_del(events->keep_alive);
        forget_editions(events);
        events->controller = AWAITED;
    }
    AUTO_BUF struct buf text = {0};
    for (const GList *each = events->streams.head; each;) {
        struct stream *stream = each->data;
        each = each->next;
        buf_add_text(&text, SSE_KEEP_ALIVE);
        send_text(stream, &text);
        if (stream->is_behind && ++stream->stalls > STALLED_KEEP_ALIVES) {
            exchange_abort(stream->exchange);
            on_gone(stream);
        }
    }
}

/* False if what came after that id is not all kept, or is more than a list would be. */
static bool resume(struct stream *stream, const char *last_id)
{
    struct events *events = stream->events;
    uint64_t number = 0;
    if (!last_id || !number_scan(&last_id, &number) || *last_id || number > events->number ||
        events->number - number > events->kept.length)
        return false;
    AUTO_BUF struct buf text = {0};
    sse_add(&text, "resumed", json_object());
    guint first = events->kept.length - (guint)(events->number - number);
    for (const GList *each = g_queue_peek_nth_link(&events->kept, first); each; each = each->next) {
        edition_add(each->data, &stream->interest, &text);
        if (text.len > QUEUED_BYTES_A_STREAM)
            return false;
    }
    stream->has_begun = true;
    send_text(stream, &text);
    return true;
}

static bool has_topic(const json_t *topics, const char *topic)
{
    for (size_t i = 0; i < json_array_size(topics); i++)
        if (strcmp(json_string_value(json_array_get(topics, i)), topic) == 0)
            return true;
    return !topics;
}

static struct interest interest_of(const struct exchange *exchange)
{
    const json_t *topics = json_object_get(exchange->parameters, "topics");
    return (struct interest){
        has_topic(topics, "jobs"),
        has_topic(topics, "nodes"),
        has_topic(topics, "notices"),
        has_topic(topics, "maintenance"),
        exchange->user->uid,
        json_is_true(json_object_get(exchange->parameters, "mine")),
        (uint64_t)json_integer_value(json_object_get(exchange->parameters, "job")),
    };
}

static enum err_code follow_events(struct exchange *exchange, UNUSED struct err *err)
{
    static const struct exchange_watcher watcher = {on_gone, on_drained};
    static const struct subscription_handlers handlers = {on_heard, on_lost};
    struct events *events = exchange->portal->events;
    size_t count = count_of(events, exchange->user->uid);
    if (count >= exchange->portal->settings->streams_per_user)
        return exchange_refuse(exchange, 429, "too_many_streams",
                               "you have %zu event streams open, which is the most", count);
    struct stream *stream = xmalloc(sizeof *stream);
    *stream = (struct stream){{stream}, events, exchange, interest_of(exchange)};
    set_count(events, stream->interest.uid, count + 1);
    g_queue_push_tail_link(&events->streams, &stream->link);
    exchange_hold(exchange, &watcher, stream);
    exchange_add_header(exchange, SSE_UNBUFFERED);
    exchange_begin_body(exchange, 200, SSE_TYPE, -1);
    if (!events->subscription) {
        events->subscription = subscription_new(events->portal, &handlers, events);
        event_add(events->keep_alive, &(struct timeval){SSE_KEEP_ALIVE_S});
    }
    if (events->controller == LOST)
        send_down(stream);
    else if (events->controller == HEARD && !resume(stream, exchange_header(exchange, SSE_LAST_ID)))
        send_resync(stream, "opened");
    return ERR_NONE;
}

const struct portal_handler portal_event_handlers[] = {{"follow_events", follow_events}, {NULL}};

struct events *events_new(struct portal *portal)
{
    struct events *events = xmalloc(sizeof *events);
    *events = (struct events){
        portal,
        .keep_alive = event_new(portal->loop, -1, EV_PERSIST, on_keep_alive, events),
        .counts = g_hash_table_new(NULL, NULL),
    };
    random_fill(&events->number, sizeof events->number);
    events->number >>= 12;
    return events;
}

void events_free(struct events *events)
{
    if (!events)
        return;
    subscription_free(events->subscription);
    event_free(events->keep_alive);
    forget_editions(events);
    g_hash_table_destroy(events->counts);
    free(events->site_digest);
    free(events);
}

size_t events_count_streams(const struct events *events)
{
    return events->streams.length;
}
