/* acceptor.h - a listening socket on a daemon's event loop, which outlasts a lack of descriptors.
 */
#ifndef NET_ACCEPTOR_H
#define NET_ACCEPTOR_H

#include <event2/event.h>

struct acceptor;
struct ration;

/* Takes over `fd`, which is non-blocking and close-on-exec. */
typedef void acceptor_fn(void *context, int fd);

/* Takes over `fd`, which must be listening. acceptor_free accepts NULL. */
struct acceptor *acceptor_new(struct event_base *loop, int fd, acceptor_fn *accepted,
                              void *context);
void acceptor_free(struct acceptor *acceptor);

/* Callers stay in the kernel's backlog for so long. */
void acceptor_pause(struct acceptor *acceptor, int64_t pause_ms);

/* Callers then stay in the kernel's backlog while others wait for the ration. */
void acceptor_ration(struct acceptor *acceptor, struct ration *ration);

#endif
