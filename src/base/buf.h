/* buf.h - a growing run of bytes, always followed by a NUL. A zeroed one is empty. */
#ifndef BASE_BUF_H
#define BASE_BUF_H

#include <stdarg.h>
#include <stddef.h>

#include "base/macros.h"

struct buf {
    char *data;
    size_t len;
    size_t capacity;
};

void buf_free(struct buf *buf);
#define AUTO_BUF __attribute__((cleanup(buf_free)))

/* Lengthens the buffer and returns the new bytes, for the caller to fill. */
char *buf_extend(struct buf *buf, size_t length);
void buf_truncate(struct buf *buf, size_t length);
void buf_drop_front(struct buf *buf, size_t length);

void buf_add(struct buf *buf, const void *bytes, size_t length);
void buf_add_text(struct buf *buf, const char *text);
void buf_add_with_nul(struct buf *buf, const char *text); /* for lists such as an environment */
void buf_add_char(struct buf *buf, char c);
void buf_add_repeated(struct buf *buf, char c, size_t count);
void buf_printf(struct buf *buf, const char *format, ...) PRINTF_LIKE(2, 3);
void buf_vprintf(struct buf *buf, const char *format, va_list values) PRINTF_LIKE(2, 0);

/* Never NULL. Valid until the buffer next changes. */
const char *buf_text(const struct buf *buf);

/* Hands the text to the caller, who frees it, and leaves the buffer empty. */
char *buf_take(struct buf *buf);

#endif
