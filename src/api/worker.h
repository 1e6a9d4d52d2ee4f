/* worker.h - one of a valet's workers: it serves the portal's requests on one socket. */
#ifndef API_WORKER_H
#define API_WORKER_H

#include "base/err.h"

/* Returns when the portal hangs up, or the socket has been switched and served. */
void worker_serve(int fd);

/* For a socket that gets no worker: answers its first request with the error. */
void worker_turn_away(int fd, const struct err *why);

#endif
