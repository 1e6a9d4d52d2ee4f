/* markdown.h - writing Markdown in which the text that is given stays text. */
#ifndef FLEET_MARKDOWN_H
#define FLEET_MARKDOWN_H

#include "base/arena.h"
#include "base/buf.h"

/* For running text, a heading or a cell. */
char *markdown_escape(struct arena *arena, const char *text);

/* For what people type, such as a path or a host list. Only for a cell; empty text stays empty. */
char *markdown_code(struct arena *arena, const char *text);

/* It starts as {arena}. */
struct markdown_table {
    struct arena *arena;
    const char **titles;
    size_t column_count;
    char **cells;
    size_t cell_count;
};

/* Cells come row by row, and each row has the same titles in the same order. One that starts with
 * '>' stands over numbers. */
void markdown_add_cell(struct markdown_table *table, const char *title, const char *markdown);

/* It leaves out the columns in which every cell is empty. */
void markdown_add_table(struct buf *out, const struct markdown_table *table);

#endif
