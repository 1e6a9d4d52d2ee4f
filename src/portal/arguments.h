/* arguments.h - a request's parameters and body, checked against its route. */
#ifndef PORTAL_ARGUMENTS_H
#define PORTAL_ARGUMENTS_H

#include "portal/routes.h"

/* Sets the exchange's `parameters`. */
MUST_USE enum err_code arguments_read_parameters(struct exchange *exchange,
                                                 const struct route *route, struct segments path,
                                                 struct err *err);

/* Sets its `body`, if that is JSON. `bytes` lasts as long as the request's input buffer.
 * ERR_UNSUPPORTED for a type that the route does not take. */
MUST_USE enum err_code arguments_read_body(struct exchange *exchange, const struct route *route,
                                           ProtobufCBinaryData *bytes, struct err *err);

#endif
