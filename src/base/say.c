#include "base/say.h"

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
