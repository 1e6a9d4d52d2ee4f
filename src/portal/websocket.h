/* websocket.h - joining a caller's WebSocket to a stream socket of the user's.
 *
 * Either side is read only while the other keeps up. When the stream ends, the caller gets all that
 * it sent and then a close. The exchange lasts as long as the WebSocket.
 */
#ifndef PORTAL_WEBSOCKET_H
#define PORTAL_WEBSOCKET_H

#include "portal/exchange.h"

/* Whether the request asks for one, in the version that we speak. Its Origin is for guard.h. */
MUST_USE enum err_code websocket_check(const struct exchange *exchange, struct err *err);

/* For a request that passed that. Answers 101, with the headers that were added, and takes over
 * `stream`, which must be non-blocking. */
void websocket_join(struct exchange *exchange, int stream, ApiSwitch kind);

#endif
