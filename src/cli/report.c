#include "cli/report.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/buf.h"
#include "base/text.h"

PRINTF_LIKE(2, 0)
static void report(const char *label, const char *format, va_list values)
{
    AUTO_BUF struct buf printable = {0};
    text_vprintf_printable(&printable, format, values);
    fprintf(stderr, "%s: %s%s\n", program_invocation_short_name, label, buf_text(&printable));
}

void report_error(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    report("error: ", format, values);
    va_end(values);
}

void report_warning(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    report("warning: ", format, values);
    va_end(values);
}

void report_note(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    report("", format, values);
    va_end(values);
}

int report_failure(const struct err *err)
{
    report_error("%s", err->message);
    return EXIT_FAILURE;
}

int report_status(enum err_code code, const struct err *err)
{
    return code ? report_failure(err) : EXIT_SUCCESS;
}

void report_notices(char *const *notices, size_t count)
{
    for (size_t i = 0; i < count; i++)
        report_warning("%s", notices[i]);
}
