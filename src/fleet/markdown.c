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

void markdown_add_cell(struct markdown_table *table, const char *markdown)
{
    ARENA_PUSH(table->arena, table->cells, table->cell_count, (char *)markdown);
}

struct lane {
    const char *title;
    size_t width; /* 0 if it is left out */
    bool to_the_right;
};

enum {
    LEAST_WIDTH = 3,
    MOST_PADDED_WIDTH = 40,
};

static struct lane measure(const struct markdown_table *table, size_t column)
{
    const char *title = table->titles[column];
    struct lane lane = {title + (*title == '>'), 0, *title == '>'};
    for (size_t i = column; i < table->cell_count; i += table->column_count)
        lane.width = GREATER(lane.width, LESSER(unicode_width(table->cells[i]), MOST_PADDED_WIDTH));
    if (lane.width > 0)
        lane.width = GREATER(GREATER(lane.width, LEAST_WIDTH), unicode_width(lane.title));
    return lane;
}

static void add_padded(struct buf *out, const struct lane *lane, const char *text)
{
    if (lane->width == 0)
        return;
    int pad = (int)(lane->width - LESSER(unicode_width(text), lane->width));
    buf_printf(out, "| %*s%s%*s ", lane->to_the_right ? pad : 0, "", text,
               lane->to_the_right ? 0 : pad, "");
}

void markdown_add_table(struct buf *out, const struct markdown_table *table)
{
    size_t columns = table->column_count;
    struct lane *lanes = arena_alloc(table->arena, columns * sizeof *lanes);
    buf_add_char(out, '\n');
    for (size_t c = 0; c < columns; c++) {
        lanes[c] = measure(table, c);
        add_padded(out, &lanes[c], lanes[c].title);
    }
    buf_add_text(out, "|\n");
    for (size_t c = 0; c < columns; c++) {
        if (lanes[c].width == 0)
            continue;
        buf_add_char(out, '|');
        buf_add_repeated(out, '-', lanes[c].width + 1);
        buf_add_char(out, lanes[c].to_the_right ? ':' : '-');
    }
    for (size_t row = 0; row < table->cell_count; row += columns) {
        buf_add_text(out, "|\n");
        for (size_t c = 0; c < columns; c++)
            add_padded(out, &lanes[c], table->cells[row + c]);
    }
    buf_add_text(out, "|\n");
}
