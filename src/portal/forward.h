/* forward.h - one request's way to a worker of its user, and the answer's way back. */
#ifndef PORTAL_FORWARD_H
#define PORTAL_FORWARD_H

#include "portal/routes.h"

/* Holds the exchange, which has a caller, and gives it the worker's answer. */
enum err_code forward_send(struct exchange *exchange, const struct route *route,
                           ProtobufCBinaryData body);

/* Likewise for an operation that needs no route, and takes the exchange's parameters. Only a
 * refusal goes to the caller; otherwise `then` is the handler. */
enum err_code forward_check(struct exchange *exchange, const char *operation, portal_fn *then);

#endif
