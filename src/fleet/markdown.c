#include "fleet/markdown.h"

#include <glib.h>
#include <string.h>

#include "base/text.h"
#include "sheet/unicode.h"

/* A dash, a plus or "1." means something only at the start, and an underscore not inside a word. */
static bool needs_escape(const char *text, const char *at)
{
    if (*at == '_')
        return at == text || !g_ascii_isalnum(at[-1]) || !g_ascii_isalnum(at[1]);
    if (strchr("-+=", *at))
        return at == text;
    if (strchr(".)", *at))
        return at > text && at == text + strspn(text, G_CSET_DIGITS) && (!at[1] || at[1] == ' ');
    return strchr("\\`*[]|#~$", *at);
}

char *markdown_escape(struct arena *arena, const char *text)
{
    AUTO_BUF struct buf printable = {0};
    text_add_printable(&printable, text + strspn(text, " "));
    AUTO_BUF struct buf out = {0};
    for (const char *at = buf_text(&printable); *at; at++) {
        if (*at == '<' || *at == '>')
            buf_add_text(&out, *at == '<' ? "&lt;" : "&gt;");
        else if (*at == '&')
            buf_add_text(&out, "&amp;");
        else
            buf_printf(&out, "%s%c", needs_escape(printable.data, at) ? "\\" : "", *at);
    }
    return arena_strdup(arena, buf_text(&out));
}

char *markdown_code(struct arena *arena, const char *text)
{
    if (!*text || strpbrk(text, "`|\\<"))
        return markdown_escape(arena, text);
    AUTO_BUF struct buf printable = {0};
    text_add_printable(&printable, text);
    return arena_printf(arena, "`%s`", printable.data);
}

void markdown_add_cell(struct markdown_table *table, const char *title, const char *markdown)
{
    bool is_in_first_row = table->cell_count == table->column_count &&
                           (table->cell_count == 0 || strcmp(title, table->titles[0]) != 0);
    if (is_in_first_row)
        ARENA_PUSH(table->arena, table->titles, table->column_count, title);
    ARENA_PUSH(table->arena, table->cells, table->cell_count, (char *)markdown);
}

struct column_shape {
    const char *title;
    size_t width; /* 0 if it is left out */
    bool to_the_right;
};

enum {
    LEAST_WIDTH = 3,
    MOST_PADDED_WIDTH = 40,
};

static struct column_shape measure(const struct markdown_table *table, size_t column)
{
    const char *title = table->titles[column];
    struct column_shape shape = {title + (*title == '>'), 0, *title == '>'};
    for (size_t i = column; i < table->cell_count; i += table->column_count)
        shape.width =
            GREATER(shape.width, LESSER(unicode_width(table->cells[i]), MOST_PADDED_WIDTH));
    if (shape.width > 0)
        shape.width = GREATER(GREATER(shape.width, LEAST_WIDTH), unicode_width(shape.title));
    return shape;
}

static void add_padded(struct buf *out, const struct column_shape *shape, const char *text)
{
    if (shape->width == 0)
        return;
    int pad = (int)(shape->width - LESSER(unicode_width(text), shape->width));
    buf_printf(out, "| %*s%s%*s ", shape->to_the_right ? pad : 0, "", text,
               shape->to_the_right ? 0 : pad, "");
}

void markdown_add_table(struct buf *out, const struct markdown_table *table)
{
    size_t columns = table->column_count;
    struct column_shape *shapes = arena_alloc(table->arena, columns * sizeof *shapes);
    buf_add_char(out, '\n');
    for (size_t c = 0; c < columns; c++) {
        shapes[c] = measure(table, c);
        add_padded(out, &shapes[c], shapes[c].title);
    }
    buf_add_text(out, "|\n");
    for (size_t c = 0; c < columns; c++) {
        if (shapes[c].width == 0)
            continue;
        buf_add_char(out, '|');
        buf_add_repeated(out, '-', shapes[c].width + 1);
        buf_add_char(out, shapes[c].to_the_right ? ':' : '-');
    }
    for (size_t row = 0; row < table->cell_count; row += columns) {
        buf_add_text(out, "|\n");
        for (size_t c = 0; c < columns; c++)
            add_padded(out, &shapes[c], table->cells[row + c]);
    }
    buf_add_text(out, "|\n");
}
