#include "base/err.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* The cause matters most, so a long context is what gets cut. */
PRINTF_LIKE(3, 0)
static void compose(struct err *err, const char *cause, const char *format, va_list values)
{
    char context[ERR_MESSAGE_SIZE];
    size_t cause_length = LESSER(strlen(cause), (size_t)ERR_MESSAGE_SIZE * 3 / 4);
    vsnprintf(context, sizeof context - cause_length - 2, format, values);
    char *end = stpcpy(stpcpy(err->message, context), ": ");
    *(char *)mempcpy(end, cause, cause_length) = '\0';
}

void err_fill(struct err *err, enum err_code code, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    vsnprintf(err->message, sizeof err->message, format, values);
    va_end(values);
    err->code = code;
}

void err_fill_errno(struct err *err, const char *format, ...)
{
    int cause = errno;
    va_list values;
    va_start(values, format);
    compose(err, strerror(cause), format, values);
    va_end(values);
    err->code = ERR_SYSTEM;
    errno = cause;
}

enum err_code err_prefix(struct err *err, const char *format, ...)
{
    struct err cause = *err;
    va_list values;
    va_start(values, format);
    compose(err, cause.message, format, values);
    va_end(values);
    return err->code;
}
