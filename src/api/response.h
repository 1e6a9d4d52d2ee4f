/* response.h - how far a worker has got with its answer. Private to handler.c, worker.c and
 * idempotency.c. */
#ifndef API_RESPONSE_H
#define API_RESPONSE_H

#include "api/handler.h"

enum response_stage {
    RESPONSE_UNSENT,
    RESPONSE_IN_PIECES,
    RESPONSE_SENT,
    RESPONSE_OVER, /* the socket carries no more answers */
};

struct api_response {
    int fd;
    enum response_stage stage;
    const void *detail;
    ApiAnswer head;
    const char *receipt_name; /* NULL unless the answer is to be kept */
    bool is_secret;
};

/* Sends whatever the handler has left unsent. `failure` is NULL if it succeeded. */
void response_finish(struct api_request *request, const struct err *failure);

#endif
