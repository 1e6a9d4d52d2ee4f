#include "portal/port.h"

#include <arpa/inet.h>
#include <glib.h>
#include <string.h>

#include "base/io.h"
#include "base/log.h"
#include "base/number.h"
#include "base/paths.h"
#include "tls/tcp.h"

enum {
    /* Below those that the kernel gives to outgoing connections, so that it stays free. */
    LOWEST_PORT = 16000,
    HIGHEST_PORT = 20000,
    PORT_TRIES = 100,
    LOOPBACK_NET = 127,
};

/* NULL for every address. */
static const char *address_of(const struct portal *portal)
{
    const char *listen = portal->settings->listen;
    return listen || portal->is_for_site ? listen : "127.0.0.1";
}

bool port_is_on_loopback(const struct portal *portal)
{
    const char *address = address_of(portal);
    struct in6_addr bytes;
    return address &&
           (inet_pton(AF_INET, address, &bytes) == 1
                ? bytes.s6_addr[0] == LOOPBACK_NET
                : inet_pton(AF_INET6, address, &bytes) == 1 && IN6_IS_ADDR_LOOPBACK(&bytes));
}

/* It leaves a file that is right alone, so that a full disk cannot stop a restart. */
static enum err_code keep(const char *path, const char *text, struct err *err)
{
    g_autofree char *before = NULL;
    g_autoptr(GError) failure = NULL;
    if ((g_file_get_contents(path, &before, NULL, NULL) && strcmp(before, text) == 0) ||
        g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0644, &failure))
        return ERR_NONE;
    return err_set(err, ERR_SYSTEM, "%s", failure->message);
}

static uint16_t recall(const char *memory)
{
    g_autofree char *text = NULL;
    const char *digits = g_file_get_contents(memory, &text, NULL, NULL) ? text : "";
    uint64_t port = 0;
    return number_scan(&digits, &port) && port <= UINT16_MAX ? (uint16_t)port : 0;
}

enum err_code port_open(const struct portal *portal, uint32_t wanted, const char *memory, int *fd,
                        struct err *err)
{
    if (wanted)
        return tcp_listen(address_of(portal), (uint16_t)wanted, fd, err);
    uint16_t port = recall(memory);
    for (int tries = 0; !port || tcp_listen(address_of(portal), port, fd, err); tries++) {
        if (tries == PORT_TRIES)
            return err->code;
        port = (uint16_t)g_random_int_range(LOWEST_PORT, HIGHEST_PORT);
    }
    AUTO_FREE char *line = xasprintf("%u\n", port);
    return keep(memory, line, err);
}

enum err_code port_announce(const struct portal *portal, struct err *err)
{
    const char *host = address_of(portal);
    bool is_everywhere = !host || strcmp(host, "0.0.0.0") == 0 || strcmp(host, "::") == 0;
    if (portal->settings->name_count > 0 && !port_is_on_loopback(portal))
        host = portal->settings->names[0];
    else if (is_everywhere)
        host = g_get_host_name();
    g_autofree char *address = g_uri_join(G_URI_FLAGS_NONE, portal->has_tls ? "https" : "http",
                                          NULL, host, portal->port, "", NULL, NULL);
    log_info("serving %s", address);
    AUTO_FREE char *line = xasprintf("%s\n", address);
    return keep(PATHS_PORTAL_ADDRESS, line, err);
}
