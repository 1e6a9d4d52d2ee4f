/* idempotency.h - a request with an Idempotency-Key acts once, whichever worker serves it.
 *
 * The controller does the remembering. The keys of the request's calls follow from its own, so
 * none of them acts twice. And since a handler may do more than call, or find on a second run that
 * there is nothing left to change, its answer is kept there too, as a Receipt.
 */
#ifndef API_IDEMPOTENCY_H
#define API_IDEMPOTENCY_H

#include "api/handler.h"

/* Runs the handler, or repeats its answer. The calls carry the request's `reason`, if it has one.
 */
MUST_USE enum err_code idempotency_serve(struct api_request *request,
                                         const struct api_handler *handler, struct err *err);

/* Before an answer is sent. It does nothing unless that needs a receipt. */
void idempotency_note_answer(struct api_request *request, unsigned status, const char *type,
                             const void *bytes, size_t length);

#endif
