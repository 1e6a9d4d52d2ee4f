/* renewal.h - asks for the node's next certificate when that is due, and takes it into use. */
#ifndef AGENT_RENEWAL_H
#define AGENT_RENEWAL_H

#include <event2/event.h>

#include "tls/credentials.h"

struct renewal;

/* It may drop the message; the request is then made again at the next check. */
typedef void renewal_send_fn(void *context, const LinkUp *message);

/* It checks by itself from time to time. renewal_free accepts NULL. */
struct renewal *renewal_new(struct event_base *loop, struct credentials *credentials,
                            renewal_send_fn *send_up, void *context);
void renewal_free(struct renewal *renewal);

void renewal_check(struct renewal *renewal);
void renewal_take(struct renewal *renewal, const char *certificate_pem);

#endif
