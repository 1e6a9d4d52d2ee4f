#include "tls/seeker.h"

#include "base/strlist.h"
#include "model/wire.h"
#include "net/timer.h"

enum {
    AGAIN_MS = 300,
    GREETING_PATIENCE_S = 30,
};

struct probe {
    struct seeker *seeker;
    const char *address;
    struct tls_dial *dial;
    struct tls_session *session; /* the channel's */
    struct channel *channel;
    struct event *timer; /* to give up on the greeting, or else to try again */
    char *failure;       /* NULL until it has failed */
    bool was_refused;
};

struct seeker {
    struct event_base *loop;
    struct credentials *credentials;
    int64_t least_epoch;
    const struct seeker_handlers *handlers;
    void *context;
    struct strlist addresses;
    struct probe *probes;
};

void seeker_cancel(struct seeker *seeker)
{
    if (!seeker)
        return;
    for (size_t i = 0; i < seeker->addresses.count; i++) {
        struct probe *probe = &seeker->probes[i];
        tls_dial_cancel(probe->dial);
        channel_free(probe->channel);
        event_free(probe->timer);
        free(probe->failure);
    }
    strlist_free(&seeker->addresses);
    free(seeker->probes);
    free(seeker);
}

static bool is_hopeless(const struct seeker *seeker)
{
    for (size_t i = 0; i < seeker->addresses.count; i++) {
        const struct probe *probe = &seeker->probes[i];
        if (probe->dial || probe->channel || !probe->failure)
            return false;
    }
    return true;
}

/* What a controller said tells more than the silence of the others. */
static void explain(const struct seeker *seeker, struct buf *why)
{
    for (size_t i = 0; i < seeker->addresses.count; i++) {
        const struct probe *probe = &seeker->probes[i];
        if (probe->was_refused)
            buf_truncate(why, 0);
        buf_printf(why, "%s%s", why->len ? "; " : "", probe->failure);
        if (probe->was_refused)
            return;
    }
}

static void fail(struct probe *probe, const char *why, bool was_refused)
{
    struct seeker *seeker = probe->seeker;
    free(probe->failure);
    probe->failure = xstrdup(why);
    probe->was_refused = was_refused;
    channel_free(g_steal_pointer(&probe->channel));
    timer_add_ms(probe->timer, g_random_int_range(AGAIN_MS / 2, AGAIN_MS));
    if (!is_hopeless(seeker))
        return;
    AUTO_BUF struct buf reasons = {0};
    explain(seeker, &reasons);
    seeker->handlers->missed(seeker->context, buf_text(&reasons));
    seeker_cancel(seeker);
}

static void on_frame(void *context, const void *body, size_t length)
{
    struct probe *probe = context;
    struct seeker *seeker = probe->seeker;
    AUTO_ARENA struct arena arena = {0};
    const LinkDown *message = wire_unpack(&arena, &link_down__descriptor, body, length);
    if (message && message->body_case == LINK_DOWN__BODY_REFUSAL) {
        fail(probe, message->refusal, true);
    } else if (!message || message->body_case != LINK_DOWN__BODY_GREETING) {
        fail(probe, "its message is malformed", false);
    } else if (message->greeting->reign && message->greeting->reign->epoch < seeker->least_epoch) {
        fail(probe, arena_printf(&arena, "%s leads in an epoch that has passed", probe->address),
             false);
    } else {
        seeker->handlers->found(seeker->context, g_steal_pointer(&probe->channel), probe->session,
                                message->greeting);
        seeker_cancel(seeker);
    }
}

static void on_closed(void *context)
{
    struct probe *probe = context;
    const char *trouble = tls_trouble(probe->session);
    fail(probe, *trouble ? trouble : "it hung up", false);
}

static void on_dialled(void *context, struct tls_session *session, const struct err *err)
{
    static const struct channel_handlers handlers = {on_frame, on_closed};
    struct probe *probe = context;
    probe->dial = NULL;
    if (!session) {
        fail(probe, err->message, false);
        return;
    }
    tcp_limit_waiting(tls_fd(session));
    probe->session = session;
    probe->channel = tls_channel(probe->seeker->loop, session, &handlers, probe);
    event_add(probe->timer, &(struct timeval){GREETING_PATIENCE_S});
}

static void on_timer(UNUSED evutil_socket_t fd, UNUSED short what, void *context)
{
    struct probe *probe = context;
    if (probe->channel) {
        fail(probe, "it does not answer", false);
        return;
    }
    struct tls_target target = {probe->address, CONTROLLER_PORT, TLS_ROLE_CONTROLLER};
    probe->dial =
        tls_dial(probe->seeker->loop, probe->seeker->credentials, target, on_dialled, probe);
}

struct seeker *seeker_new(struct event_base *loop, struct credentials *credentials,
                          const char *addresses, int64_t least_epoch,
                          const struct seeker_handlers *handlers, void *context)
{
    struct seeker *seeker = xmalloc(sizeof *seeker);
    *seeker = (struct seeker){loop, credentials, least_epoch, handlers, context};
    strlist_split(&seeker->addresses, addresses, " \t\r\n");
    if (seeker->addresses.count == 0)
        strlist_add(&seeker->addresses, "");
    seeker->probes = xcalloc(seeker->addresses.count, sizeof *seeker->probes);
    for (size_t i = 0; i < seeker->addresses.count; i++) {
        struct probe *probe = &seeker->probes[i];
        *probe = (struct probe){seeker, seeker->addresses.items[i],
                                .timer = evtimer_new(loop, on_timer, probe)};
        event_add(probe->timer, &(struct timeval){0});
    }
    return seeker;
}
