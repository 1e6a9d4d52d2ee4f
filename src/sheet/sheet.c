#include "sheet/sheet.h"

#include <assert.h>
#include <math.h>
#include <string.h>

#include "sheet/forms.h"

void sheet_free(struct sheet *sheet)
{
    free(sheet->cells);
    arena_free(&sheet->arena);
    sheet->cells = NULL;
    sheet->cell_count = 0;
}

static void add(struct sheet *sheet, struct sheet_cell cell)
{
    sheet->cells = xgrow(sheet->cells, sheet->cell_count, sizeof cell);
    sheet->cells[sheet->cell_count++] = cell;
}

void sheet_nothing(struct sheet *sheet)
{
    add(sheet, (struct sheet_cell){SHEET_NOTHING});
}

void sheet_text(struct sheet *sheet, const char *text)
{
    if (text)
        add(sheet, (struct sheet_cell){SHEET_TEXT, .text = arena_strdup(&sheet->arena, text)});
    else
        sheet_nothing(sheet);
}

void sheet_text_if_any(struct sheet *sheet, const char *text)
{
    sheet_text(sheet, *text ? text : NULL);
}

void sheet_flag(struct sheet *sheet, bool flag)
{
    add(sheet, (struct sheet_cell){SHEET_FLAG, .number = flag});
}

void sheet_count(struct sheet *sheet, int64_t count)
{
    add(sheet, (struct sheet_cell){SHEET_COUNT, .number = count});
}

void sheet_real(struct sheet *sheet, double real)
{
    add(sheet, (struct sheet_cell){isfinite(real) ? SHEET_REAL : SHEET_NOTHING, .real = real});
}

void sheet_bytes(struct sheet *sheet, uint64_t bytes)
{
    int64_t number = bytes > INT64_MAX ? INT64_MAX : (int64_t)bytes;
    add(sheet, (struct sheet_cell){SHEET_BYTES, .number = number});
}

void sheet_seconds(struct sheet *sheet, int64_t seconds)
{
    add(sheet, (struct sheet_cell){SHEET_SECONDS, .number = seconds});
}

void sheet_instant(struct sheet *sheet, int64_t instant_ms)
{
    add(sheet,
        (struct sheet_cell){instant_ms ? SHEET_INSTANT : SHEET_NOTHING, .number = instant_ms});
}

void sheet_add_row(struct sheet *sheet, const void *row)
{
    for (size_t i = 0; i < sheet->column_count; i++)
        sheet->columns[i].add(sheet, row);
}

void sheet_tone(struct sheet *sheet, enum sheet_tone tone)
{
    sheet->cells[sheet->cell_count - 1].tone = tone;
}

enum err_code sheet_choose_format(void *settings, const struct option_spec *option,
                                  UNUSED const char *value, struct err *err)
{
    enum sheet_format *format = option_member(settings, option);
    enum sheet_format chosen = strcmp(option->name, "json") == 0 ? SHEET_JSON : SHEET_CSV;
    if (*format != SHEET_TABLE && *format != chosen)
        return err_set(err, ERR_INVALID, "choose one of --json and --csv");
    *format = chosen;
    return ERR_NONE;
}

void sheet_print(const struct sheet *sheet, enum sheet_format format, FILE *out)
{
    assert(sheet->cell_count % sheet->column_count == 0);
    AUTO_BUF struct buf text = {0};
    if (format == SHEET_JSON)
        sheet_add_json(&text, sheet);
    else if (format == SHEET_CSV)
        sheet_add_csv(&text, sheet);
    else
        sheet_add_table(&text, sheet, sheet_wants_colour(out));
    fwrite(buf_text(&text), 1, text.len, out);
}
