#include "admin/say.h"

#include "base/text.h"

void say_to(FILE *out, const char *format, ...)
{
    AUTO_BUF struct buf line = {0};
    AUTO_BUF struct buf printable = {0};
    va_list values;
    va_start(values, format);
    buf_vprintf(&line, format, values);
    va_end(values);
    text_add_printable(&printable, buf_text(&line));
    fprintf(out, "%s\n", buf_text(&printable));
}
