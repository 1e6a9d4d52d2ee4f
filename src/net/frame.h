/* frame.h - messages on a stream: a 32-bit big-endian length, then the packed message. */
#ifndef NET_FRAME_H
#define NET_FRAME_H

#include <stddef.h>
#include <sys/types.h>

#include "base/buf.h"

enum {
    FRAME_HEADER_BYTES = 4
};

/* Appends the message as one frame. */
void frame_pack(struct buf *out, const void *message);

enum frame_status {
    FRAME_READY,
    FRAME_PARTIAL,
    FRAME_TOO_BIG, /* past LIMIT_FRAME_BYTES: the stream cannot go on */
};

/* Bytes that have arrived, and how many of them were taken. A zeroed one is empty. */
struct frame_reader {
    struct buf bytes;
    size_t taken;
};

void frame_reader_free(struct frame_reader *reader);

/* One read(), whose result it returns. */
ssize_t frame_reader_fill(struct frame_reader *reader, int fd);

/* The same, from a stream that is no descriptor. It is offered at least 16 KiB of room. */
typedef ssize_t frame_read_fn(void *stream, void *bytes, size_t room);
ssize_t frame_reader_fill_from(struct frame_reader *reader, frame_read_fn *read_some, void *stream);

/* The same, but no further than the end of the frame that is still partial. With `passed` it never
 * waits, and gives the descriptor that came with those bytes, or -1. */
ssize_t frame_reader_fill_one(struct frame_reader *reader, int fd, int *passed);

/* Takes the next frame. Its body is valid until the next fill. */
enum frame_status frame_reader_next(struct frame_reader *reader, const void **body, size_t *length);

#endif
