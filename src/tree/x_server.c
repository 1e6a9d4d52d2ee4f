#include "tree/x_server.h"

#include <X11/Xauth.h>
#include <arpa/inet.h>
#include <fcntl.h>
#include <limits.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <string.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/io.h"
#include "base/number.h"

#define SOCKET_PREFIX "/tmp/.X11-unix/X"
#define COOKIE_KIND "MIT-MAGIC-COOKIE-1"

enum {
    FIRST_PORT = 6000,
    /* A client's first request, in which the lengths are followed by a kind and a cookie. */
    HEADER_BYTES = 12,
    KIND_LENGTH_AT = 6,
    COOKIE_LENGTH_AT = 8,
};

static socklen_t unix_address(unsigned display, bool abstract, struct sockaddr_storage *address)
{
    struct sockaddr_un *local = (struct sockaddr_un *)address;
    *local = (struct sockaddr_un){AF_UNIX};
    int length = snprintf(local->sun_path + abstract, sizeof local->sun_path - 1,
                          SOCKET_PREFIX "%u", display);
    return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + (size_t)length);
}

socklen_t x_server_abstract_address(unsigned display, struct sockaddr_storage *address)
{
    return unix_address(display, true, address);
}

int x_server_connect(const struct x_server *server)
{
    AUTO_CLOSE int fd = socket(server->address.ss_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd < 0 || connect(fd, (const struct sockaddr *)&server->address, server->address_length))
        return -1;
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    fcntl(fd, F_SETFL, O_NONBLOCK);
    return io_take(&fd);
}

static bool answers(const struct x_server *server)
{
    AUTO_CLOSE int fd = x_server_connect(server);
    return fd >= 0;
}

static bool answers_locally(struct x_server *server, unsigned display, bool abstract)
{
    server->address_length = unix_address(display, abstract, &server->address);
    return answers(server);
}

static bool answers_on_loopback(struct x_server *server, unsigned display)
{
    *(struct sockaddr_in *)&server->address = (struct sockaddr_in){
        AF_INET, htons((uint16_t)(FIRST_PORT + display)), {htonl(INADDR_LOOPBACK)}};
    server->address_length = sizeof(struct sockaddr_in);
    return answers(server);
}

static void find_cookie(struct x_server *server, const char *host, unsigned display)
{
    AUTO_FREE char *number = xasprintf("%u", display);
    Xauth *entry =
        XauGetAuthByAddr(FamilyLocal, (unsigned short)strlen(host), host,
                         (unsigned short)strlen(number), number, strlen(COOKIE_KIND), COOKIE_KIND);
    if (entry && entry->data_length <= sizeof server->cookie) {
        memcpy(server->cookie, entry->data, entry->data_length);
        server->cookie_length = entry->data_length;
    }
    XauDisposeAuth(entry);
}

enum err_code x_server_find(struct x_server *server, struct err *err)
{
    const char *name = getenv("DISPLAY");
    if (!name || !*name)
        return err_set(err, ERR_INVALID,
                       "No DISPLAY variable set, cannot setup x11 forwarding; log in with ssh -X");
    const char *colon = strrchr(name, ':');
    const char *rest = colon ? colon + 1 : "";
    uint64_t display = 0;
    if (!number_scan(&rest, &display) || (*rest && *rest != '.') ||
        display > UINT16_MAX - FIRST_PORT)
        return err_set(err, ERR_INVALID, "DISPLAY is '%.80s', and not like localhost:10.0", name);
    AUTO_FREE char *host = xstrndup(name, (size_t)(colon - name));
    char own[HOST_NAME_MAX + 1] = "";
    gethostname(own, sizeof own - 1);
    bool is_local = !*host || strcmp(host, "unix") == 0;
    if (!is_local && strcmp(host, "localhost") != 0 && strcmp(host, "127.0.0.1") != 0 &&
        strcmp(host, own) != 0)
        return err_set(err, ERR_UNSUPPORTED,
                       "the display %.80s is on another host, so programs can reach it without "
                       "forwarding",
                       name);
    *server = (struct x_server){0};
    unsigned number = (unsigned)display;
    if (is_local ? !answers_locally(server, number, false) && !answers_locally(server, number, true)
                 : !answers_on_loopback(server, number))
        return err_sys(err, "cannot reach the display %.80s", name);
    find_cookie(server, own, number);
    return ERR_NONE;
}

/* The first byte gives the order of the others. */
static size_t low_byte(const struct buf *opening)
{
    return opening->data[0] == 'B';
}

static size_t padded(size_t length)
{
    return (length + 3) & ~(size_t)3;
}

static size_t length_at(const struct buf *opening, size_t at)
{
    const uint8_t *bytes = (const uint8_t *)opening->data + at;
    return (size_t)bytes[!low_byte(opening)] << 8 | bytes[low_byte(opening)];
}

static void add_field(struct buf *opening, size_t length_at, const void *bytes, size_t length)
{
    opening->data[length_at + low_byte(opening)] = (char)length;
    opening->data[length_at + !low_byte(opening)] = 0;
    buf_add(opening, bytes, length);
    buf_add_repeated(opening, 0, padded(length) - length);
}

bool x_server_authorise(const struct x_server *server, struct buf *opening)
{
    if (opening->len < HEADER_BYTES)
        return false;
    size_t end = HEADER_BYTES + padded(length_at(opening, KIND_LENGTH_AT)) +
                 padded(length_at(opening, COOKIE_LENGTH_AT));
    if (opening->len < end)
        return false;
    struct buf amended = {0};
    buf_add(&amended, opening->data, HEADER_BYTES);
    add_field(&amended, KIND_LENGTH_AT, COOKIE_KIND,
              server->cookie_length ? strlen(COOKIE_KIND) : 0);
    add_field(&amended, COOKIE_LENGTH_AT, server->cookie, server->cookie_length);
    buf_add(&amended, opening->data + end, opening->len - end);
    buf_free(opening);
    *opening = amended;
    return true;
}
