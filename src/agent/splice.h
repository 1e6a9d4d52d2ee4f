/* splice.h - joins a local socket to a TLS session, both ways and with back-pressure.
 *
 * When either side ends, the other is ended too, once what was sent before has arrived.
 */
#ifndef AGENT_SPLICE_H
#define AGENT_SPLICE_H

#include "tls/session.h"

struct splice;

/* Called from the loop. It must free the splice. `trouble` is empty unless the peer broke off. */
typedef void splice_ended_fn(void *context, const char *trouble);

/* Takes over `local`, which must be non-blocking, and `peer`. `opening` goes to the peer first. */
struct splice *splice_new(struct event_base *loop, int local, struct tls_session *peer,
                          const struct buf *opening, splice_ended_fn *ended, void *context);

/* Accepts NULL. */
void splice_free(struct splice *splice);

#endif
