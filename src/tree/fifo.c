#include "tree/fifo.h"

void fifo_free(struct fifo *fifo)
{
    buf_free(&fifo->bytes);
    fifo->dropped = 0;
}

size_t fifo_length(const struct fifo *fifo)
{
    return fifo->bytes.len - fifo->dropped;
}

char *fifo_front(const struct fifo *fifo)
{
    return (char *)buf_text(&fifo->bytes) + fifo->dropped;
}

void fifo_drop(struct fifo *fifo, size_t length)
{
    fifo->dropped += length;
}

struct buf *fifo_tail(struct fifo *fifo)
{
    /* So that no more bytes are ever moved than were dropped. */
    if (fifo->dropped >= fifo_length(fifo)) {
        buf_drop_front(&fifo->bytes, fifo->dropped);
        fifo->dropped = 0;
    }
    return &fifo->bytes;
}
