#include "api/sse.h"

#include "sheet/unicode.h"

void sse_begin(struct buf *out, const char *event)
{
    buf_printf(out, "event: %s\ndata: ", event);
}

void sse_end(struct buf *out)
{
    buf_add_text(out, "\n\n");
}

void sse_add(struct buf *out, const char *event, json_t *data)
{
    sse_begin(out, event);
    unicode_dump_json(out, data);
    sse_end(out);
    json_decref(data);
}

void sse_set_id(struct buf *out, const char *format, ...)
{
    buf_truncate(out, out->len - 1);
    buf_add_text(out, "id: ");
    va_list values;
    va_start(values, format);
    buf_vprintf(out, format, values);
    va_end(values);
    sse_end(out);
}
