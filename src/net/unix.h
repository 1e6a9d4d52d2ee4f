/* unix.h - Unix stream sockets, at paths of any length. Descriptors are close-on-exec. */
#ifndef NET_UNIX_H
#define NET_UNIX_H

#include <stdbool.h>
#include <sys/types.h>

#include "base/arena.h"
#include "base/err.h"
#include "model/job.pb-c.h"

/* These three return a non-blocking descriptor, or -1 with errno set. */

/* Replaces whatever is at `path`, so the caller must hold the lock on its folder. */
int unix_listen(const char *path, mode_t mode);

/* The same, but the name is never missing or shut to callers. They wait for a daemon that has left
 * its socket behind, and would take a gap to mean that there is none. */
int unix_listen_without_gap(const char *path, mode_t mode);

/* Fails with EAGAIN if the listener's backlog is full. */
int unix_connect(const char *path);

/* Lets it hold as much unread output as the kernel allows, for a stream of bulk data. */
void unix_widen(int socket);

/* The kernel's word for the peer's user and groups, which live in the arena. */
MUST_USE enum err_code unix_identify(int fd, Owner *identity, struct arena *arena, struct err *err);

/* One send or receive that never waits, with a copy of a descriptor unless that is -1. One that
 * cannot be received is dropped. */
ssize_t unix_send(int socket, const void *bytes, size_t length, int fd);
ssize_t unix_receive(int socket, void *bytes, size_t length, int *fd);

/* Passes a copy of `fd`, with one byte. False, with errno set, if it was not sent. */
bool unix_send_descriptor(int socket, int fd);

/* -1 with errno set: EPIPE if the peer has hung up, EMFILE if the descriptor was dropped. */
int unix_receive_descriptor(int socket);

#endif
