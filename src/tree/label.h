/* label.h - puts its task's rank before each line of one stream. */
#ifndef TREE_LABEL_H
#define TREE_LABEL_H

#include <stdbool.h>
#include <stdint.h>

#include "base/buf.h"

struct labeller {
    int width;
    bool in_line;
    uint32_t rank; /* whose line is unfinished */
};

struct labeller labeller_for(uint32_t tasks);

/* Appends the bytes with their labels. Another task's unfinished line is ended first. */
void labeller_add(struct labeller *labeller, struct buf *out, uint32_t rank, const void *bytes,
                  size_t length);

void labeller_end_line(struct labeller *labeller, struct buf *out);

#endif
