#include "dialect/slurm/columns.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "base/catalogue.h"
#include "base/number.h"
#include "base/text.h"

void slurm_layout_free(struct slurm_layout *layout)
{
    buf_free(&layout->unknown);
    buf_free(&layout->cell);
    arena_free(&layout->arena);
    *layout = (struct slurm_layout){0};
}

const struct slurm_field *slurm_field_by_name(const struct slurm_fields *fields, const char *name)
{
    for (size_t i = 0; i < fields->count; i++)
        if (fields->items[i].name && strcasecmp(fields->items[i].name, name) == 0)
            return &fields->items[i];
    return NULL;
}

const struct slurm_field *slurm_field_by_letter(const struct slurm_fields *fields, char letter)
{
    for (size_t i = 0; letter && i < fields->count; i++)
        if (fields->items[i].letter == letter)
            return &fields->items[i];
    return NULL;
}

void slurm_layout_delimit(struct slurm_layout *layout, const char *delimiter, bool also_at_end)
{
    for (size_t i = 0; i < layout->count; i++) {
        layout->columns[i].width = 0;
        layout->columns[i].suffix = also_at_end || i + 1 < layout->count ? delimiter : "";
    }
}

bool slurm_layout_has_flag(const struct slurm_layout *layout, unsigned flag)
{
    for (size_t i = 0; i < layout->count; i++)
        if (layout->columns[i].field && layout->columns[i].field->flags & flag)
            return true;
    return false;
}

void slurm_field_print(struct buf *out, const struct slurm_field *field, const void *row)
{
    if (field->print) {
        field->print(out, row);
    } else if (field->print_detail) {
        field->print_detail(out, row, field->detail);
    } else if (field->format) {
        field->format(out, field->number(row));
    } else if (field->number) {
        int64_t number = field->number(row);
        if (number < 0)
            buf_add_char(out, '-');
        number_format(out, number < 0 ? -(uint64_t)number : (uint64_t)number, 0);
    } else if (field->constant) {
        buf_add_text(out, field->constant);
    }
}

/* These three work on the cell that runs from `start` to the end of `out`. */
static void make_printable(struct buf *out, size_t start, struct buf *scratch)
{
    size_t plain = start;
    while (plain < out->len && out->data[plain] >= ' ' && out->data[plain] <= '~')
        plain++;
    if (plain == out->len)
        return;
    buf_truncate(scratch, 0);
    buf_add(scratch, out->data + plain, out->len - plain);
    buf_truncate(out, plain);
    text_add_printable(out, buf_text(scratch));
}

static void cut(struct buf *out, size_t start, size_t width, bool marked)
{
    if (width == 0 || out->len - start <= width)
        return;
    size_t end = start + width - marked;
    while (end > start && text_continues_character(out->data[end]))
        end--;
    buf_truncate(out, end);
    if (marked)
        buf_add_char(out, '+');
}

static void pad_and_end(struct buf *out, size_t start, const struct slurm_column *column)
{
    size_t length = out->len - start;
    size_t padding = column->width - LESSER(length, column->width);
    size_t suffix_length = strlen(column->suffix);
    char *added = buf_extend(out, padding + suffix_length);
    memcpy(added + padding, column->suffix, suffix_length + 1);
    if (padding == 0)
        return;
    if (column->to_right)
        memmove(out->data + start + padding, out->data + start, length);
    memset(column->to_right ? out->data + start : added, ' ', padding);
}

static bool overflows(const struct slurm_field *field, const char *cell)
{
    return (field->flags & SLURM_FIELD_NEVER_CUT && isdigit((unsigned char)*cell)) ||
           (field->flags & SLURM_FIELD_WHOLE_NODES && *cell != '(');
}

void slurm_layout_add_header(struct buf *out, const struct slurm_layout *layout)
{
    for (size_t i = 0; i < layout->count; i++) {
        const struct slurm_column *column = &layout->columns[i];
        size_t start = out->len;
        if (column->field)
            buf_add_text(out, column->field->header ? column->field->header : column->field->name);
        if (column->field && !(column->field->flags & SLURM_FIELD_WHOLE_NODES))
            cut(out, start, column->width, false);
        pad_and_end(out, start, column);
    }
    buf_add_char(out, '\n');
}

void slurm_layout_add_rule(struct buf *out, const struct slurm_layout *layout)
{
    for (size_t i = 0; i < layout->count; i++) {
        buf_add_repeated(out, '-', layout->columns[i].width);
        buf_add_text(out, layout->columns[i].suffix);
    }
    buf_add_char(out, '\n');
}

void slurm_layout_add_row(struct buf *out, struct slurm_layout *layout, const void *row)
{
    for (size_t i = 0; i < layout->count; i++) {
        const struct slurm_column *column = &layout->columns[i];
        const struct slurm_field *field = column->field;
        size_t start = out->len;
        if (field && !(layout->is_blank && layout->is_blank(field, row))) {
            slurm_field_print(out, field, row);
            make_printable(out, start, &layout->cell);
            if (out->len - start > column->width && !overflows(field, out->data + start))
                cut(out, start, column->width,
                    layout->marks_cuts && !(field->flags & SLURM_FIELD_CUT_UNMARKED));
        }
        pad_and_end(out, start, column);
    }
    buf_add_char(out, '\n');
}

void slurm_catalogue_fields(const char *section, const struct slurm_fields *fields)
{
    for (size_t i = 0; catalogue_is_wanted() && i < fields->count; i++) {
        const struct slurm_field *field = &fields->items[i];
        AUTO_BUF struct buf names = {0};
        buf_add_text(&names, field->name ? field->name : "");
        if (field->letter)
            buf_printf(&names, " %%%c", field->letter);
        bool varies = field->print || field->number || field->print_detail || field->flags;
        catalogue_add(section, buf_text(&names), varies ? OPTION_HONOURED : OPTION_IGNORED,
                      field->constant);
    }
}
