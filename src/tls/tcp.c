#include "tls/tcp.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <string.h>
#include <sys/socket.h>

#include "base/alloc.h"
#include "base/io.h"
#include "base/number.h"

enum {
    BACKLOG = 4096,
    PROBES = 4,
    PROBE_PERIOD_S = 5,
};

uint16_t tcp_port_in(const char *address, uint16_t otherwise)
{
    const char *slash = strchr(address, '/');
    const char *digits = slash ? slash + 1 : "";
    uint64_t port = 0;
    return number_scan(&digits, &port) && port <= UINT16_MAX ? (uint16_t)port : otherwise;
}

uint16_t tcp_port_of(int fd)
{
    union {
        struct sockaddr any;
        struct sockaddr_in four;
        struct sockaddr_in6 six;
    } place = {.six = {0}};
    getsockname(fd, &place.any, &(socklen_t){sizeof place});
    return ntohs(place.any.sa_family == AF_INET6 ? place.six.sin6_port : place.four.sin_port);
}

static void set_option(int fd, int level, int name, int value)
{
    setsockopt(fd, level, name, &value, sizeof value);
}

void tcp_tune(int fd)
{
    set_option(fd, IPPROTO_TCP, TCP_NODELAY, 1);
    set_option(fd, SOL_SOCKET, SO_KEEPALIVE, 1);
    set_option(fd, IPPROTO_TCP, TCP_KEEPIDLE, TCP_DEAD_AFTER_S - PROBES * PROBE_PERIOD_S);
    set_option(fd, IPPROTO_TCP, TCP_KEEPINTVL, PROBE_PERIOD_S);
    set_option(fd, IPPROTO_TCP, TCP_KEEPCNT, PROBES);
}

void tcp_limit_waiting(int fd)
{
    set_option(fd, IPPROTO_TCP, TCP_USER_TIMEOUT, TCP_DEAD_AFTER_S * 1000);
}

static int listen_at(const struct addrinfo *place)
{
    AUTO_CLOSE int fd = socket(place->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0)
        return -1;
    set_option(fd, SOL_SOCKET, SO_REUSEADDR, 1);
    if (place->ai_family == AF_INET6)
        set_option(fd, IPPROTO_IPV6, IPV6_V6ONLY, 0);
    if (bind(fd, place->ai_addr, place->ai_addrlen) < 0 || listen(fd, BACKLOG) < 0)
        return -1;
    return io_take(&fd);
}

static enum err_code find_places(const char *address, uint16_t port, struct addrinfo **places,
                                 struct err *err)
{
    AUTO_FREE char *service = xasprintf("%u", port);
    int failure =
        getaddrinfo(address, service, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, places);
    if (failure)
        return err_set(err, ERR_INVALID, "cannot find the address %s: %s", address,
                       gai_strerror(failure));
    return ERR_NONE;
}

enum err_code tcp_listen(const char *address, uint16_t port, int *listener, struct err *err)
{
    if (!address) {
        AUTO_CLOSE int probe = socket(AF_INET6, SOCK_STREAM | SOCK_CLOEXEC, 0);
        address = probe >= 0 ? "::" : "0.0.0.0";
    }
    struct addrinfo *places = NULL;
    TRY(find_places(address, port, &places, err));
    *listener = -1;
    for (const struct addrinfo *place = places; place && *listener < 0; place = place->ai_next)
        *listener = listen_at(place);
    enum err_code code =
        *listener < 0 ? err_sys(err, "cannot listen at %s, port %u", address, port) : ERR_NONE;
    freeaddrinfo(places);
    return code;
}

static int connect_to(const struct addrinfo *place, int patience_ms)
{
    struct timeval patience = {patience_ms / 1000, patience_ms % 1000 * 1000L};
    AUTO_CLOSE int fd = socket(place->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience) < 0 ||
        setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience) < 0)
        return -1;
    if (connect(fd, place->ai_addr, place->ai_addrlen) == 0)
        return io_take(&fd);
    errno = errno == EINPROGRESS ? ETIMEDOUT : errno;
    return -1;
}

enum err_code tcp_reach(const char *address, uint16_t port, int patience_ms, int *fd,
                        struct err *err)
{
    struct addrinfo *places = NULL;
    TRY(find_places(address, port, &places, err));
    *fd = -1;
    for (const struct addrinfo *place = places; place && *fd < 0; place = place->ai_next)
        *fd = connect_to(place, GREATER(patience_ms, 1));
    enum err_code code = *fd < 0 ? err_sys(err, "cannot connect to port %u", port) : ERR_NONE;
    freeaddrinfo(places);
    return code;
}
