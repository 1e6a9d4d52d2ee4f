/* body.h - passes on the body of an HTTP/1 message as it comes, and finds where it ends. */
#ifndef PORTAL_APPS_BODY_H
#define PORTAL_APPS_BODY_H

#include <stdint.h>

#include "portal/apps/head.h"

enum body_state {
    BODY_DONE,
    BODY_COUNTED,
    BODY_UNTIL_CLOSE,
    BODY_CHUNK_SIZE,
    BODY_CHUNK,
    BODY_CHUNK_END,
    BODY_TRAILERS,
};

struct body {
    enum body_state state;
    uint64_t left;
};

/* `unframed` is the state of a body whose head says nothing of it. A head that could be read in
 * two ways is refused. */
MUST_USE enum err_code body_begin(struct body *body, const struct head *head,
                                  enum body_state unframed, struct err *err);

/* Moves all of it that `input` has. Chunks lose their extensions, and trailers are dropped. */
MUST_USE enum err_code body_move(struct body *body, struct evbuffer *input, struct evbuffer *output,
                                 struct err *err);

#endif
