#include "base/buf.h"

#include <stdio.h>
#include <string.h>

#include "base/alloc.h"

enum {
    SMALLEST_CAPACITY = 64
};

void buf_free(struct buf *buf)
{
    free(buf->data);
    *buf = (struct buf){0};
}

char *buf_extend(struct buf *buf, size_t length)
{
    size_t needed = buf->len + length + 1;
    if (!buf->data || needed > buf->capacity) {
        buf->capacity = GREATER(needed, GREATER(buf->capacity * 2, SMALLEST_CAPACITY));
        buf->data = xrealloc(buf->data, buf->capacity, 1);
    }
    char *added = buf->data + buf->len;
    buf->len += length;
    buf->data[buf->len] = '\0';
    return added;
}

void buf_truncate(struct buf *buf, size_t length)
{
    if (length >= buf->len)
        return;
    buf->len = length;
    buf->data[length] = '\0';
}

void buf_drop_front(struct buf *buf, size_t length)
{
    if (length == 0)
        return;
    memmove(buf->data, buf->data + length, buf->len - length);
    buf_truncate(buf, buf->len - length);
}

void buf_add(struct buf *buf, const void *bytes, size_t length)
{
    if (length > 0)
        memcpy(buf_extend(buf, length), bytes, length);
}

void buf_add_text(struct buf *buf, const char *text)
{
    buf_add(buf, text, strlen(text));
}

void buf_add_with_nul(struct buf *buf, const char *text)
{
    buf_add(buf, text, strlen(text) + 1);
}

void buf_add_char(struct buf *buf, char c)
{
    *buf_extend(buf, 1) = c;
}

void buf_add_repeated(struct buf *buf, char c, size_t count)
{
    memset(buf_extend(buf, count), c, count);
}

void buf_printf(struct buf *buf, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    buf_vprintf(buf, format, values);
    va_end(values);
}

void buf_vprintf(struct buf *buf, const char *format, va_list values)
{
    char small[256];
    va_list again;
    va_copy(again, values);
    int printed = vsnprintf(small, sizeof small, format, values);
    size_t length = (size_t)GREATER(printed, 0);
    if (length < sizeof small)
        buf_add(buf, small, length);
    else
        vsnprintf(buf_extend(buf, length), length + 1, format, again);
    va_end(again);
}

const char *buf_text(const struct buf *buf)
{
    return buf->data ? buf->data : "";
}

char *buf_take(struct buf *buf)
{
    char *text = buf->data ? buf->data : xstrdup("");
    *buf = (struct buf){0};
    return text;
}
