/* x_server.h - the display that a command's user sits at. Its cookie never leaves the command. */
#ifndef TREE_X_SERVER_H
#define TREE_X_SERVER_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/socket.h>

#include "base/buf.h"
#include "base/err.h"

struct x_server {
    struct sockaddr_storage address;
    socklen_t address_length;
    uint8_t cookie[64];
    size_t cookie_length; /* 0 if the user has none for it */
};

/* By $DISPLAY. It fails if the display does not answer. */
MUST_USE enum err_code x_server_find(struct x_server *server, struct err *err);

/* A non-blocking socket, or -1. */
int x_server_connect(const struct x_server *server);

/* Puts the cookie into a client's first request; false if that has not all come. */
bool x_server_authorise(const struct x_server *server, struct buf *opening);

/* The abstract socket of a display on this host, which X clients try first. */
socklen_t x_server_abstract_address(unsigned display, struct sockaddr_storage *address);

#endif
