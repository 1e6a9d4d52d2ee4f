/* data.c - a sheet for programs and spreadsheets to read. */
#include <string.h>
#include <time.h>

#include "base/text.h"
#include "sheet/forms.h"
#include "sheet/unicode.h"

json_t *sheet_instant_json(int64_t instant_ms)
{
    if (!instant_ms)
        return json_null();
    time_t seconds = instant_ms / 1000;
    struct tm parts;
    char text[64] = "";
    if (gmtime_r(&seconds, &parts))
        strftime(text, sizeof text, "%FT%TZ", &parts);
    return json_string(text);
}

static json_t *cell_json(const struct sheet_cell *cell)
{
    switch (cell->kind) {
    case SHEET_NOTHING:
        return json_null();
    case SHEET_TEXT:
        return unicode_json(cell->text);
    case SHEET_FLAG:
        return json_boolean(cell->number);
    case SHEET_REAL:
        return json_real(cell->real);
    case SHEET_INSTANT:
        return sheet_instant_json(cell->number);
    default:
        return json_integer(cell->number);
    }
}

static json_t *row_json(const struct sheet *sheet, size_t first)
{
    json_t *row = json_object();
    for (size_t i = 0; i < sheet->column_count; i++)
        json_object_set_new(row, sheet->columns[i].key, cell_json(&sheet->cells[first + i]));
    return row;
}

json_t *sheet_to_json(const struct sheet *sheet)
{
    json_t *rows = json_array();
    for (size_t first = 0; first < sheet->cell_count; first += sheet->column_count)
        json_array_append_new(rows, row_json(sheet, first));
    return rows;
}

void sheet_add_json(struct buf *out, const struct sheet *sheet)
{
    buf_add_char(out, '[');
    for (size_t first = 0; first < sheet->cell_count; first += sheet->column_count) {
        json_auto_t *row = row_json(sheet, first);
        buf_add_text(out, first ? ",\n  " : "\n  ");
        unicode_dump_json(out, row);
    }
    buf_add_text(out, sheet->cell_count ? "\n]\n" : "]\n");
}

/* A spreadsheet would run text that begins like a formula, so an apostrophe goes before it.
 * Semicolons are quoted for those that split on them. */
static void add_csv_text(struct buf *out, const char *text)
{
    AUTO_BUF struct buf printable = {0};
    text_add_printable(&printable, text);
    text = buf_text(&printable);
    char first = text[strspn(text, " ")];
    bool is_formula = first && strchr("=+-@", first);
    bool is_quoted = is_formula || strpbrk(text, ",;\"");
    buf_add_text(out, is_quoted ? "\"" : "");
    buf_add_text(out, is_formula ? "'" : "");
    for (; *text; text++)
        buf_add_repeated(out, *text, *text == '"' ? 2 : 1);
    buf_add_text(out, is_quoted ? "\"" : "");
}

void sheet_add_csv(struct buf *out, const struct sheet *sheet)
{
    for (size_t i = 0; i < sheet->column_count; i++)
        buf_printf(out, "%s%c", sheet->columns[i].key, i + 1 < sheet->column_count ? ',' : '\n');
    for (size_t i = 0, column = 0; i < sheet->cell_count; i++) {
        json_auto_t *value = cell_json(&sheet->cells[i]);
        if (json_is_string(value))
            add_csv_text(out, json_string_value(value));
        else if (!json_is_null(value))
            unicode_dump_json(out, value);
        column = column + 1 < sheet->column_count ? column + 1 : 0;
        buf_add_char(out, column ? ',' : '\n');
    }
}
