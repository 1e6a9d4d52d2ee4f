#include "tree/label.h"

#include <stdio.h>
#include <string.h>

struct labeller labeller_for(uint32_t tasks)
{
    return (struct labeller){.width = snprintf(NULL, 0, "%u", tasks ? tasks - 1 : 0)};
}

void labeller_end_line(struct labeller *labeller, struct buf *out)
{
    if (labeller->in_line)
        buf_add_char(out, '\n');
    labeller->in_line = false;
}

void labeller_add(struct labeller *labeller, struct buf *out, uint32_t rank, const void *bytes,
                  size_t length)
{
    if (rank != labeller->rank)
        labeller_end_line(labeller, out);
    labeller->rank = rank;
    char label[32];
    int label_length = snprintf(label, sizeof label, "%*u: ", labeller->width, rank);
    for (const char *at = bytes; length > 0;) {
        if (!labeller->in_line)
            buf_add(out, label, (size_t)label_length);
        const char *newline = memchr(at, '\n', length);
        size_t line = newline ? (size_t)(newline - at) + 1 : length;
        buf_add(out, at, line);
        labeller->in_line = !newline;
        at += line;
        length -= line;
    }
}
