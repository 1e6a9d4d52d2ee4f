/* sse.h - the text of server-sent events. */
#ifndef API_SSE_H
#define API_SSE_H

#include <jansson.h>

#include "base/buf.h"

#define SSE_TYPE "text/event-stream"
#define SSE_KEEP_ALIVE ":\n\n"
#define SSE_LAST_ID "Last-Event-ID"
/* Or nginx would hold events back. */
#define SSE_UNBUFFERED "X-Accel-Buffering", "no"

enum {
    SSE_KEEP_ALIVE_S = 15
};

/* It takes over `data`. */
void sse_add(struct buf *out, const char *event, json_t *data);

/* For data that the caller appends in between, on one line. */
void sse_begin(struct buf *out, const char *event);
void sse_end(struct buf *out);

/* Gives an id to the event, or the keep-alive, that `out` ends with. */
void sse_set_id(struct buf *out, const char *format, ...) PRINTF_LIKE(2, 3);

#endif
