/* forward.h - one request's way to a worker of its user, and the answer's way back. */
#ifndef PORTAL_FORWARD_H
#define PORTAL_FORWARD_H

#include "portal/exchange.h"

/* Holds the exchange, which has a caller, and gives it the worker's answer. */
enum err_code forward_send(struct exchange *exchange, const ApiRequest *request, bool is_websocket);

#endif
