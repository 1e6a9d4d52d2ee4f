/* tcp.h - the fixed ports, and TCP sockets as Drover wants them. */
#ifndef TLS_TCP_H
#define TLS_TCP_H

#include <stdint.h>

#include "base/err.h"

enum {
    CONTROLLER_PORT = 7810,
    AGENT_PORT = 7811,
    TCP_DEAD_AFTER_S = 30,
    LINK_BEAT_MS = 1000, /* between a leader's Reigns */
};

/* An address may end in a port of its own, in place of the fixed one. */
#define TCP_ADDRESS_FORMAT "%s/%u"
uint16_t tcp_port_in(const char *address, uint16_t otherwise);

/* The one that a socket is bound to. */
uint16_t tcp_port_of(int fd);

/* Sends without delay, and fails when an idle peer has been unreachable for TCP_DEAD_AFTER_S. */
void tcp_tune(int fd);

/* Fails too when what was sent has waited that long. Not for a peer that may rightly stop
 * reading. */
void tcp_limit_waiting(int fd);

/* On an address or a name, which is looked up at once; or on all addresses if that is NULL. The
 * descriptor is non-blocking and close-on-exec. */
MUST_USE enum err_code tcp_listen(const char *address, uint16_t port, int *listener,
                                  struct err *err);

/* Blocks: for as long as looking the name up takes, and then `patience_ms` for each of its
 * addresses. Reads and writes on the descriptor have the same limit. */
MUST_USE enum err_code tcp_reach(const char *address, uint16_t port, int patience_ms, int *fd,
                                 struct err *err);

#endif
