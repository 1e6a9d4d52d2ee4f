/* text.c - the results for a terminal. */
#include "joblog/printable.h"
#include "sim/tables.h"

enum {
    MOST_ACCOUNTS = 20,
};

static size_t width_of(const char *cell)
{
    return (size_t)g_utf8_strlen(cell, -1);
}

static void print_table(FILE *out, struct table table)
{
    if (table.cell_count == 0)
        return;
    AUTO_FREE size_t *widths = xcalloc(table.columns, sizeof *widths);
    for (size_t i = 0; i < table.cell_count; i++)
        widths[i % table.columns] = GREATER(widths[i % table.columns], width_of(table.cells[i]));

    fprintf(out, "\n%s\n", table.title);
    for (size_t start = 0; start < table.cell_count; start += table.columns) {
        AUTO_BUF struct buf line = {0};
        for (size_t column = 0; column < table.columns; column++) {
            const char *cell = table.cells[start + column];
            size_t padding = widths[column] - width_of(cell);
            bool from_left = column == 0 || column == table.prose_column;
            buf_add_repeated(&line, ' ', 2 + (from_left ? 0 : padding));
            buf_add_text(&line, cell);
            buf_add_repeated(&line, ' ', from_left ? padding : 0);
        }
        fprintf(out, "%s\n", g_strchomp(line.data));
    }
    if (table.note)
        fprintf(out, "  %s\n", table.note);
}

void output_text(FILE *out, const struct results *results)
{
    AUTO_ARENA struct arena arena = {0};
    AUTO_FREE char *trace = printable_copy(results->trace_name);
    fprintf(out, "Trace: %s\n", trace);
    for (size_t side = 0; side < results->count; side++)
        fprintf(out, "%s\n", table_describe_side(results, side, &arena));
    print_table(out, table_of_whole(results, &arena));
    for (size_t side = 0; side < results->count; side++) {
        print_table(out, table_of_sharing(results, side, &arena));
        print_table(out, table_of_condos(results, side, &arena));
    }
    print_table(out, table_of_groups(results, BY_SIZE, SIZE_MAX, &arena));
    print_table(out, table_of_groups(results, BY_ACCOUNT, MOST_ACCOUNTS, &arena));
    for (size_t side = 0; side < results->count; side++)
        print_table(out, table_of_skips(results, side, &arena));
}
