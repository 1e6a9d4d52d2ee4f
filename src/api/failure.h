/* failure.h - an error as the API shows it: {"error": {"code": ..., "message": ...}}. */
#ifndef API_FAILURE_H
#define API_FAILURE_H

#include "base/buf.h"
#include "base/err.h"

struct failure_kind {
    unsigned status;
    const char *code;
};

struct failure_kind failure_kind_of(enum err_code code);

/* Appends the body. The message need not be UTF-8. */
void failure_add_json(struct buf *out, const char *code, const char *message);
void failure_vprintf_json(struct buf *out, const char *code, const char *format, va_list values)
    PRINTF_LIKE(3, 0);

#endif
