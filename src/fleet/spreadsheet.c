#include "fleet/spreadsheet.h"

#include <csv.h>
#include <glib.h>
#include <string.h>
#include <unistd.h>

#include "base/io.h"
#include "base/text.h"

struct splitting {
    struct arena *arena;
    struct spreadsheet *sheet;
    struct spreadsheet_row row;
    size_t blanks; /* since the row's last cell */
    bool too_wide;
};

/* The three that spreadsheets save. */
static const char *usual_encoding(const struct buf *bytes)
{
    const char *start = buf_text(bytes);
    if (text_starts_with(start, "\xff\xfe") || text_starts_with(start, "\xfe\xff"))
        return "UTF-16";
    return g_utf8_validate(start, (gssize)bytes->len, NULL) ? "UTF-8" : "WINDOWS-1252";
}

enum err_code spreadsheet_read(const char *path, const char *encoding, struct arena *arena,
                               char **text, struct err *err)
{
    AUTO_BUF struct buf bytes = {0};
    TRY(g_str_equal(path, "-")
            ? io_read_all(STDIN_FILENO, "standard input", SPREADSHEET_MOST_BYTES, &bytes, err)
            : io_read_file(path, SPREADSHEET_MOST_BYTES, &bytes, err));
    encoding = encoding ? encoding : usual_encoding(&bytes);
    gsize length = 0;
    g_autofree char *decoded =
        g_convert(buf_text(&bytes), (gssize)bytes.len, "UTF-8", encoding, NULL, &length, NULL);
    if (!decoded || strlen(decoded) != length)
        return err_set(
            err, ERR_INVALID,
            "%s is not text in %.40s; save a workbook as CSV, or name another --encoding", path,
            encoding);
    size_t mark =
        text_starts_with(decoded, TEXT_BYTE_ORDER_MARK) ? strlen(TEXT_BYTE_ORDER_MARK) : 0;
    *text = arena_strdup(arena, decoded + mark);
    return ERR_NONE;
}

/* Joiners are part of the spelling in some scripts. */
static bool is_stray_mark(gunichar c)
{
    return g_unichar_type(c) == G_UNICODE_FORMAT && c != 0x200c && c != 0x200d;
}

/* Any run of blanks, line ends too, becomes one space, and invisible marks go. */
static void add_tidied(struct buf *out, const char *text)
{
    bool owes_space = false;
    for (const char *next = text; *text; text = next) {
        gunichar c = g_utf8_get_char(text);
        next = g_utf8_next_char(text);
        if (g_unichar_isspace(c) || g_unichar_iscntrl(c)) {
            owes_space = out->len > 0;
        } else if (!is_stray_mark(c)) {
            buf_add_repeated(out, ' ', owes_space);
            buf_add(out, text, (size_t)(next - text));
            owes_space = false;
        }
    }
}

/* Takes off what keeps a cell from being read as a formula or a number: '=x and ="007". */
static char *unguard(const struct buf *cell, struct arena *arena)
{
    const char *text = cell->data;
    if (text[0] == '\'' && text[1] && strchr("=+-@", text[1]))
        return arena_strdup(arena, text + 1);
    if (cell->len > 2 && text_starts_with(text, "=\"") && text[cell->len - 1] == '"')
        return arena_strndup(arena, text + 2, cell->len - 3);
    return arena_strdup(arena, text);
}

static void take_cell(void *bytes, size_t length, void *context)
{
    struct splitting *splitting = context;
    struct spreadsheet_row *row = &splitting->row;
    AUTO_BUF struct buf cell = {0};
    add_tidied(&cell, length ? bytes : "");
    if (cell.len == 0) {
        splitting->blanks++;
        return;
    }
    splitting->too_wide |= row->count + splitting->blanks >= SPREADSHEET_MOST_COLUMNS;
    if (splitting->too_wide)
        return;
    for (; splitting->blanks > 0; splitting->blanks--)
        ARENA_PUSH(splitting->arena, row->cells, row->count, "");
    ARENA_PUSH(splitting->arena, row->cells, row->count, unguard(&cell, splitting->arena));
}

static void end_row(UNUSED int ending, void *context)
{
    struct splitting *splitting = context;
    if (splitting->row.count > 0)
        ARENA_PUSH(splitting->arena, splitting->sheet->rows, splitting->sheet->count,
                   splitting->row);
    *splitting =
        (struct splitting){splitting->arena, splitting->sheet, .too_wide = splitting->too_wide};
}

/* A tab may be the separator, which libcsv would otherwise skip as a blank. */
static int is_padding(unsigned char c)
{
    return c == ' ';
}

static size_t line_length(const char *text)
{
    size_t length = strcspn(text, "\r\n");
    return length + (text_starts_with(text + length, "\r\n") ? 2 : text[length] != '\0');
}

enum err_code spreadsheet_split(const char *name, const char *text, char separator,
                                size_t most_rows, struct arena *arena, struct spreadsheet *sheet,
                                struct err *err)
{
    __attribute__((cleanup(csv_free))) struct csv_parser parser = {0};
    csv_init(&parser, CSV_STRICT | CSV_STRICT_FINI | CSV_APPEND_NULL | CSV_REPALL_NL);
    csv_set_delim(&parser, (unsigned char)separator);
    csv_set_space_func(&parser, is_padding);
    csv_set_blk_size(&parser, 1 << 20);
    *sheet = (struct spreadsheet){0};
    struct splitting splitting = {arena, sheet};
    uint32_t first_line = 1;
    bool sound = true;
    /* A line at a time, since libcsv counts none. */
    for (uint32_t line = 1; *text && sound && sheet->count < most_rows; line++) {
        if (!splitting.row.line)
            splitting.row.line = first_line = line;
        size_t length = line_length(text);
        sound = csv_parse(&parser, text, length, take_cell, end_row, &splitting) == length;
        text += length;
        if (splitting.too_wide)
            return err_set(err, ERR_TOO_BIG, "%s:%u: a row may have at most %d columns", name, line,
                           SPREADSHEET_MOST_COLUMNS);
    }
    if (sound && csv_fini(&parser, take_cell, end_row, &splitting) == 0 && !splitting.too_wide)
        return ERR_NONE;
    return err_set(err, ERR_INVALID,
                   "%s:%u: a quotation mark is unclosed or out of place; a cell that has one is "
                   "written as \"19\"\" rack\"",
                   name, first_line);
}

const char *spreadsheet_cell(const struct spreadsheet_row *row, size_t column)
{
    return column < row->count ? row->cells[column] : "";
}
