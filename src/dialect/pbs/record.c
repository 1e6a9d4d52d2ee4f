#include "dialect/pbs/record.h"

#include <inttypes.h>
#include <string.h>
#include <time.h>

#include "base/text.h"
#include "dialect/pbs/values.h"

const char *pbs_version(Dialect flavour)
{
    return flavour == DIALECT__PBS_PRO ? "23.06.06-drover" DROVER_VERSION
                                       : "6.1.3-drover" DROVER_VERSION;
}

void pbs_record_free(struct pbs_record *record)
{
    arena_free(&record->arena);
}

void pbs_put_buf(struct pbs_record *record, const char *name, struct buf *text)
{
    AUTO_BUF struct buf printable = {0};
    text_add_printable(&printable, buf_text(text));
    struct pbs_field field = {name, arena_strdup(&record->arena, buf_text(&printable))};
    if (printable.len)
        ARENA_PUSH(&record->arena, record->fields, record->count, field);
    buf_truncate(text, 0);
}

void pbs_put(struct pbs_record *record, const char *name, const char *format, ...)
{
    AUTO_BUF struct buf text = {0};
    va_list values;
    va_start(values, format);
    buf_vprintf(&text, format, values);
    va_end(values);
    pbs_put_buf(record, name, &text);
}

void pbs_put_number(struct pbs_record *record, const char *name, int64_t number)
{
    struct pbs_field field = {name, arena_printf(&record->arena, "%" PRId64, number), PBS_NUMBER,
                              number};
    ARENA_PUSH(&record->arena, record->fields, record->count, field);
}

void pbs_put_instant(struct pbs_record *record, const char *name, int64_t instant_ms)
{
    time_t instant = instant_ms / 1000;
    struct tm local;
    char text[sizeof "Wed Sep 30 23:59:59 1000000"];
    if (!instant_ms || !localtime_r(&instant, &local) ||
        !strftime(text, sizeof text, "%a %b %e %H:%M:%S %Y", &local))
        return;
    struct pbs_field field = {name, arena_strdup(&record->arena, text), PBS_INSTANT, instant};
    ARENA_PUSH(&record->arena, record->fields, record->count, field);
}

void pbs_put_duration(struct pbs_record *record, const char *name, int64_t seconds)
{
    AUTO_BUF struct buf text = {0};
    if (seconds >= 0)
        pbs_format_duration(&text, seconds);
    pbs_put_buf(record, name, &text);
}

void pbs_put_size(struct pbs_record *record, const char *name, uint64_t mib)
{
    AUTO_BUF struct buf text = {0};
    pbs_format_size(&text, mib);
    pbs_put_buf(record, name, &text);
}

void pbs_add_record(struct buf *out, const struct pbs_record *record, const char *title,
                    size_t indent)
{
    buf_printf(out, "%s%s\n", title, record->name);
    for (size_t i = 0; i < record->count; i++) {
        buf_add_repeated(out, ' ', indent);
        text_add_printable(out, record->fields[i].name);
        buf_add_text(out, " = ");
        buf_add_text(out, record->fields[i].text);
        buf_add_char(out, '\n');
    }
    buf_add_char(out, '\n');
}

void pbs_add_delimited(struct buf *out, const struct pbs_record *record, const char *title,
                       const char *delimiter)
{
    buf_printf(out, "%s%s", title, record->name);
    for (size_t i = 0; i < record->count; i++) {
        buf_printf(out, "%s%s=", delimiter, record->fields[i].name);
        for (const char *at = record->fields[i].text; *at; at++) {
            if (*delimiter && text_starts_with(at, delimiter))
                buf_add_char(out, '\\');
            buf_add_char(out, *at);
        }
    }
    buf_add_char(out, '\n');
}
