#include "tls/dial.h"

#include <errno.h>
#include <netdb.h>
#include <pthread.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/io.h"

enum {
    MOST_ADDRESSES = 8,
    PATIENCE_S = 10, /* for each wait */
};

struct places {
    int failure; /* of getaddrinfo */
    size_t count;
    struct {
        struct sockaddr_storage address;
        socklen_t length;
    } items[MOST_ADDRESSES];
};

/* The thread's own, so that a dial can end while a lookup hangs. */
struct lookup {
    char *address;
    uint16_t port;
    int answer_fd;
};

struct tls_dial {
    struct event_base *loop;
    char *address;
    char *name;
    uint16_t port;
    struct tls_terms terms;
    tls_dialled_fn *dialled;
    void *context;

    struct event *event;
    int lookup_fd;
    struct places places;
    size_t next_place;
    struct tls_session *session;
    struct err err;
};

static void find_places(const char *address, uint16_t port, int flags, struct places *places)
{
    AUTO_FREE char *service = xasprintf("%u", port);
    struct addrinfo hints = {.ai_flags = flags, .ai_socktype = SOCK_STREAM};
    struct addrinfo *found = NULL;
    *places = (struct places){getaddrinfo(address, service, &hints, &found)};
    for (struct addrinfo *at = found; at && places->count < MOST_ADDRESSES; at = at->ai_next) {
        memcpy(&places->items[places->count].address, at->ai_addr, at->ai_addrlen);
        places->items[places->count++].length = at->ai_addrlen;
    }
    if (found)
        freeaddrinfo(found);
}

static void *look_up(void *task)
{
    struct lookup *lookup = task;
    struct places places;
    find_places(lookup->address, lookup->port, 0, &places);
    send(lookup->answer_fd, &places, sizeof places, MSG_NOSIGNAL);
    close(lookup->answer_fd);
    free(lookup->address);
    free(lookup);
    return NULL;
}

void tls_dial_cancel(struct tls_dial *dial)
{
    if (!dial)
        return;
    if (dial->event)
        event_free(dial->event);
    io_close(&dial->lookup_fd);
    tls_free(dial->session);
    free(dial->address);
    free(dial->name);
    free(dial);
}

static void finish(struct tls_dial *dial)
{
    g_clear_pointer(&dial->event, event_free);
    struct tls_session *session = g_steal_pointer(&dial->session);
    if (!session)
        err_prefix(&dial->err, "%s, port %u", dial->address, dial->port);
    dial->dialled(dial->context, session, session ? NULL : &dial->err);
    tls_dial_cancel(dial);
}

static void await(struct tls_dial *dial, int fd, short what, event_callback_fn then)
{
    g_clear_pointer(&dial->event, event_free);
    dial->event = event_new(dial->loop, fd, what, then, dial);
    event_add(dial->event, &(struct timeval){what ? PATIENCE_S : 0});
}

static void try_next_place(evutil_socket_t unused, short what, void *context);

static void shake(evutil_socket_t fd, short what, void *context)
{
    struct tls_dial *dial = context;
    short awaits = 0;
    if (what & EV_TIMEOUT ? err_set(&dial->err, ERR_UNREACHABLE, "no answer in %d s", PATIENCE_S)
                          : tls_shake(dial->session, &awaits, &dial->err))
        await(dial, -1, 0, try_next_place);
    else if (awaits)
        await(dial, fd, awaits, shake);
    else
        finish(dial);
}

static void try_next_place(UNUSED evutil_socket_t unused, UNUSED short what, void *context)
{
    struct tls_dial *dial = context;
    tls_free(g_steal_pointer(&dial->session));
    while (dial->next_place < dial->places.count) {
        const struct sockaddr *address = (void *)&dial->places.items[dial->next_place].address;
        socklen_t length = dial->places.items[dial->next_place++].length;
        AUTO_CLOSE int fd =
            socket(address->sa_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
        if (fd >= 0 && (connect(fd, address, length) == 0 || errno == EINPROGRESS)) {
            tcp_tune(fd);
            dial->session = tls_new(io_take(&fd), dial->terms);
            await(dial, tls_fd(dial->session), EV_WRITE, shake);
            return;
        }
        err_fill(&dial->err, ERR_UNREACHABLE, "%s", strerror(errno));
    }
    finish(dial);
}

static void on_looked_up(evutil_socket_t fd, UNUSED short what, void *context)
{
    struct tls_dial *dial = context;
    if (recv(fd, &dial->places, sizeof dial->places, MSG_DONTWAIT) != sizeof dial->places)
        dial->places = (struct places){EAI_AGAIN};
    if (dial->places.failure)
        err_fill(&dial->err, ERR_UNREACHABLE, "cannot find its address: %s",
                 gai_strerror(dial->places.failure));
    try_next_place(-1, 0, dial);
}

static enum err_code start_lookup(struct tls_dial *dial, struct err *err)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return err_sys(err, "cannot look up its address");
    dial->lookup_fd = ends[0];
    struct lookup *lookup = xmalloc(sizeof *lookup);
    *lookup = (struct lookup){xstrdup(dial->address), dial->port, ends[1]};
    pthread_t thread;
    errno = pthread_create(&thread, NULL, look_up, lookup);
    if (!errno) {
        pthread_detach(thread);
        return ERR_NONE;
    }
    io_close(&ends[1]);
    free(lookup->address);
    free(lookup);
    return err_sys(err, "cannot look up its address");
}

struct tls_dial *tls_dial(struct event_base *loop, struct credentials *credentials,
                          struct tls_target target, tls_dialled_fn *dialled, void *context)
{
    struct tls_dial *dial = xmalloc(sizeof *dial);
    char *name = target.name ? xstrdup(target.name) : NULL;
    *dial = (struct tls_dial){
        .loop = loop,
        .address = xstrndup(target.address, strcspn(target.address, "/")),
        .name = name,
        .port = tcp_port_in(target.address, target.port),
        .terms = {credentials, target.fingerprint, .dialling = true, .role = target.role, name},
        .dialled = dialled,
        .context = context,
        .lookup_fd = -1,
    };
    find_places(dial->address, dial->port, AI_NUMERICHOST, &dial->places);
    if (dial->places.count == 0 && start_lookup(dial, &dial->err) == ERR_NONE)
        await(dial, dial->lookup_fd, EV_READ, on_looked_up);
    else
        await(dial, -1, 0, try_next_place);
    return dial;
}
