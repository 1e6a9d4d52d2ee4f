/* fifo.h - bytes that are added at one end and dropped from the other. A zeroed one is empty. */
#ifndef TREE_FIFO_H
#define TREE_FIFO_H

#include <stddef.h>

#include "base/buf.h"

struct fifo {
    struct buf bytes;
    size_t dropped;
};

void fifo_free(struct fifo *fifo);

size_t fifo_length(const struct fifo *fifo);

/* Stays valid, dropped or not, until the next fifo_tail. */
char *fifo_front(const struct fifo *fifo);
void fifo_drop(struct fifo *fifo, size_t length);

/* The buffer to append to. Only its end may be changed. */
struct buf *fifo_tail(struct fifo *fifo);

#endif
