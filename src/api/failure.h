/* failure.h - an error as the API shows it: {"error": {"code": ..., "message": ...}}. */
#ifndef API_FAILURE_H
#define API_FAILURE_H

#include <jansson.h>

#include "base/buf.h"
#include "base/err.h"

struct failure_kind {
    unsigned status;
    const char *code;
};

struct failure_kind failure_kind_of(enum err_code code);

/* The caller owns the body. The message need not be UTF-8. */
json_t *failure_json(const char *code, const char *format, ...) PRINTF_LIKE(2, 3);

/* The text of an answer, which the caller frees. It takes over `value`. One that could not be made
 * becomes an error, and changes the status. */
char *failure_or_text(json_t *value, unsigned *status);

#endif
