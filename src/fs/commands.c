#include "fs/commands.h"

#include "base/text.h"

void command_warn(const char *format, ...)
{
    AUTO_BUF struct buf message = {0};
    va_list values;
    va_start(values, format);
    text_vprintf_printable(&message, format, values);
    va_end(values);
    fprintf(stderr, "drover: warning: %s\n", buf_text(&message));
}
