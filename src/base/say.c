#include "base/say.h"

#include <stdlib.h>

#include "base/text.h"

void say_to(FILE *out, const char *format, ...)
{
    AUTO_BUF struct buf printable = {0};
    va_list values;
    va_start(values, format);
    text_vprintf_printable(&printable, format, values);
    va_end(values);
    fprintf(out, "%s\n", buf_text(&printable));
}

void say_code(const struct err *err)
{
    if (getenv(SAY_CODE_VARIABLE))
        fprintf(stderr, SAY_CODE_PREFIX "%d\n", err->code);
}

void say_failure(const struct err *err)
{
    say_error("%s", err->message);
    say_code(err);
}
