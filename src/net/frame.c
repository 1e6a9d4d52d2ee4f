#include "net/frame.h"

#include <endian.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "model/limits.h"
#include "model/wire.h"
#include "net/unix.h"

enum {
    SMALLEST_READ = 16 << 10,
    SMALLEST_STREAM_READ = 96 << 10, /* TLS reads a record only if the largest would fit */
    LARGEST_READ = 1 << 20,
};

void frame_pack(struct buf *out, const void *message)
{
    size_t start = out->len;
    buf_extend(out, FRAME_HEADER_BYTES);
    wire_pack(out, message);
    uint32_t header = htobe32((uint32_t)(out->len - start - FRAME_HEADER_BYTES));
    memcpy(out->data + start, &header, sizeof header);
}

void frame_reader_free(struct frame_reader *reader)
{
    buf_free(&reader->bytes);
    reader->taken = 0;
}

static ssize_t read_descriptor(void *fd, void *bytes, size_t room)
{
    return TEMP_FAILURE_RETRY(read(*(int *)fd, bytes, room));
}

static ssize_t fill(struct frame_reader *reader, frame_read_fn *read_some, void *stream,
                    size_t least_room)
{
    buf_drop_front(&reader->bytes, reader->taken);
    reader->taken = 0;

    /* Memory follows what has arrived, not what a header promises. */
    size_t held = reader->bytes.len;
    size_t room = LESSER(GREATER(held, least_room), LARGEST_READ);
    char *space = buf_extend(&reader->bytes, room);
    ssize_t got = read_some(stream, space, room);
    buf_truncate(&reader->bytes, held + (size_t)GREATER(got, 0));
    return got;
}

ssize_t frame_reader_fill(struct frame_reader *reader, int fd)
{
    return fill(reader, read_descriptor, &fd, SMALLEST_READ);
}

ssize_t frame_reader_fill_from(struct frame_reader *reader, frame_read_fn *read_some, void *stream)
{
    return fill(reader, read_some, stream, SMALLEST_STREAM_READ);
}

static size_t length_at(const char *start)
{
    uint32_t header = 0;
    memcpy(&header, start, sizeof header);
    return be32toh(header);
}

struct bounded_read {
    int fd;
    size_t most;
    int *passed;
};

static ssize_t read_bounded(void *context, void *bytes, size_t room)
{
    struct bounded_read *bound = context;
    size_t length = LESSER(room, bound->most);
    return bound->passed ? unix_receive(bound->fd, bytes, length, bound->passed)
                         : read_descriptor(&bound->fd, bytes, length);
}

ssize_t frame_reader_fill_one(struct frame_reader *reader, int fd, int *passed)
{
    size_t held = reader->bytes.len - reader->taken;
    size_t body = held < FRAME_HEADER_BYTES ? 0 : length_at(reader->bytes.data + reader->taken);
    struct bounded_read bound = {fd, FRAME_HEADER_BYTES + body - held};
    bound.passed = passed;
    return fill(reader, read_bounded, &bound, LESSER(bound.most, SMALLEST_STREAM_READ));
}

enum frame_status frame_reader_next(struct frame_reader *reader, const void **body, size_t *length)
{
    size_t available = reader->bytes.len - reader->taken;
    if (available < FRAME_HEADER_BYTES)
        return FRAME_PARTIAL;
    const char *start = reader->bytes.data + reader->taken;
    *length = length_at(start);
    if (*length > LIMIT_FRAME_BYTES)
        return FRAME_TOO_BIG;
    if (available - FRAME_HEADER_BYTES < *length)
        return FRAME_PARTIAL;
    *body = start + FRAME_HEADER_BYTES;
    reader->taken += FRAME_HEADER_BYTES + *length;
    return FRAME_READY;
}
