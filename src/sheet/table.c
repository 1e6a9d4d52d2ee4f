/* table.c - a sheet for people to read. */
#include <assert.h>
#include <inttypes.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/time_units.h"
#include "sheet/forms.h"
#include "sheet/unicode.h"

enum {
    GAP = 2,
};

static const char BOLD[] = "\033[1m";
static const char RESET[] = "\033[0m";
static const char *const colours[] = {
    [SHEET_GOOD] = "\033[32m",
    [SHEET_WARNING] = "\033[33m",
    [SHEET_BAD] = "\033[31m",
    [SHEET_FAINT] = "\033[2m",
};

struct column_shape {
    size_t width;
    bool to_the_right;
};

bool sheet_wants_colour(FILE *out)
{
    const char *refusal = getenv("NO_COLOR");
    const char *terminal = getenv("TERM");
    return isatty(fileno(out)) && !(refusal && *refusal) &&
           !(terminal && strcmp(terminal, "dumb") == 0);
}

void sheet_add_bytes(struct buf *out, uint64_t bytes)
{
    const char *unit = "BKMGTPE";
    double amount = (double)bytes;
    for (; amount >= 1023.5; unit++)
        amount /= 1024;
    buf_printf(out, "%.*f%c", *unit != 'B' && amount < 9.95, amount, *unit);
}

void sheet_add_seconds(struct buf *out, int64_t seconds)
{
    uint64_t s = seconds < 0 ? -(uint64_t)seconds : (uint64_t)seconds;
    buf_add_text(out, seconds < 0 ? "-" : "");
    if (s >= DAY_S)
        buf_printf(out, "%" PRIu64 "d%02" PRIu64 "h", s / DAY_S, s % DAY_S / HOUR_S);
    else if (s >= HOUR_S)
        buf_printf(out, "%" PRIu64 "h%02" PRIu64 "m", s / HOUR_S, s % HOUR_S / MINUTE_S);
    else if (s >= MINUTE_S)
        buf_printf(out, "%" PRIu64 "m%02" PRIu64 "s", s / MINUTE_S, s % MINUTE_S);
    else
        buf_printf(out, "%" PRIu64 "s", s);
}

void sheet_add_instant(struct buf *out, int64_t instant_ms)
{
    time_t seconds = instant_ms / 1000;
    struct tm parts;
    char text[64] = "";
    if (localtime_r(&seconds, &parts))
        strftime(text, sizeof text, "%F %R", &parts);
    buf_add_text(out, text);
}

static void add_value(struct buf *out, const struct sheet_cell *cell)
{
    switch (cell->kind) {
    case SHEET_NOTHING:
        buf_add_char(out, '-');
        break;
    case SHEET_TEXT:
        unicode_add_printable(out, *cell->text ? cell->text : "-");
        break;
    case SHEET_FLAG:
        buf_add_text(out, cell->number ? "yes" : "no");
        break;
    case SHEET_COUNT:
        buf_printf(out, "%" PRId64, cell->number);
        break;
    case SHEET_REAL:
        buf_printf(out, "%.1f", cell->real);
        break;
    case SHEET_BYTES:
        sheet_add_bytes(out, (uint64_t)cell->number);
        break;
    case SHEET_SECONDS:
        sheet_add_seconds(out, cell->number);
        break;
    case SHEET_INSTANT:
        sheet_add_instant(out, cell->number);
        break;
    }
}

/* Blanks are owed until something follows them, so that no line ends in one. */
static void add_field(struct buf *out, size_t *owed, struct column_shape shape, const char *text,
                      const char *colour)
{
    size_t padding = shape.width - unicode_width(text);
    buf_add_repeated(out, ' ', *owed + (shape.to_the_right ? padding : 0));
    *owed = GAP + (shape.to_the_right ? 0 : padding);
    buf_add_text(out, colour ? colour : "");
    buf_add_text(out, text);
    buf_add_text(out, colour ? RESET : "");
}

/* Fills in the shapes, and gives each cell's text. */
static const char **measure(const struct sheet *sheet, struct column_shape *shapes,
                            struct arena *arena)
{
    const char **texts = arena_alloc(arena, sheet->cell_count * sizeof *texts);
    AUTO_BUF struct buf text = {0};
    for (size_t i = 0; i < sheet->cell_count; i++) {
        size_t column = i % sheet->column_count;
        if (!sheet->columns[column].title)
            continue;
        enum sheet_kind kind = sheet->cells[i].kind;
        buf_truncate(&text, 0);
        add_value(&text, &sheet->cells[i]);
        texts[i] = arena_strdup(arena, buf_text(&text));
        size_t width = unicode_width(texts[i]);
        shapes[column].width = GREATER(shapes[column].width, width);
        shapes[column].to_the_right |= kind >= SHEET_COUNT && kind <= SHEET_SECONDS;
    }
    return texts;
}

void sheet_add_table(struct buf *out, const struct sheet *sheet, bool coloured)
{
    assert(sheet->column_count > 0);
    if (sheet->cell_count == 0 && sheet->if_empty) {
        buf_printf(out, "%s\n", sheet->if_empty);
        return;
    }
    AUTO_ARENA struct arena arena = {0};
    struct column_shape *shapes = arena_alloc(&arena, sheet->column_count * sizeof *shapes);
    const char **texts = measure(sheet, shapes, &arena);
    size_t owed = 0;
    for (size_t column = 0; column < sheet->column_count; column++) {
        const char *title = sheet->columns[column].title;
        if (!title)
            continue;
        shapes[column].width = GREATER(shapes[column].width, unicode_width(title));
        add_field(out, &owed, shapes[column], title, coloured ? BOLD : NULL);
    }
    for (size_t i = 0; i < sheet->cell_count; i++) {
        size_t column = i % sheet->column_count;
        if (column == 0) {
            buf_add_char(out, '\n');
            owed = 0;
        }
        if (texts[i])
            add_field(out, &owed, shapes[column], texts[i],
                      coloured ? colours[sheet->cells[i].tone] : NULL);
    }
    buf_add_char(out, '\n');
}
