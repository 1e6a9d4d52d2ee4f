#include "cli/slurm/table.h"

enum {
    TREE_WIDTH = 20
};

void table_make_room_for_tree(struct slurm_layout *layout, const struct slurm_field *field)
{
    for (size_t i = 0; i < layout->count; i++) {
        struct slurm_column *column = &layout->columns[i];
        if (column->field == field && column->width == (size_t)field->width)
            *column = (struct slurm_column){field, TREE_WIDTH, false, column->suffix};
    }
}

void table_print_json(struct slurm_layout *layout, const void *rows, size_t count, size_t row_size)
{
    AUTO_BUF struct buf out = {0};
    slurm_json_begin(&out, "rows");
    for (size_t i = 0; i < count; i++) {
        slurm_json_separate(&out, i);
        slurm_json_add_columns(&out, layout, (const char *)rows + i * row_size);
    }
    slurm_json_end(&out);
    fputs(out.data, stdout);
}

void table_print(struct table_style style, struct slurm_layout *layout, const void *rows,
                 size_t count, size_t row_size)
{
    if (style.json) {
        table_print_json(layout, rows, count, row_size);
        return;
    }
    bool delimited = style.delimited || style.delimited_and_ended;
    if (delimited)
        slurm_layout_delimit(layout, "|", style.delimited_and_ended);
    AUTO_BUF struct buf out = {0};
    if (!style.no_header)
        slurm_layout_add_header(&out, layout);
    if (!style.no_header && !delimited)
        slurm_layout_add_rule(&out, layout);
    fputs(buf_text(&out), stdout);
    for (size_t i = 0; i < count; i++) {
        buf_truncate(&out, 0);
        slurm_layout_add_row(&out, layout, (const char *)rows + i * row_size);
        fputs(buf_text(&out), stdout);
    }
}
