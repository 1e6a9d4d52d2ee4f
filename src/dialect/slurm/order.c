#include "dialect/slurm/order.h"

#include <string.h>

#include "base/hostlist.h"
#include "base/strlist.h"

static enum err_code add_key(struct slurm_order *order, const struct slurm_field *field,
                             bool descending, struct err *err)
{
    for (size_t i = 0; i < order->count; i++)
        if (order->keys[i].field == field)
            return ERR_NONE;
    if (order->count == SLURM_MOST_SORT_KEYS)
        return err_set(err, ERR_TOO_BIG, "rows can be sorted by at most %d fields",
                       SLURM_MOST_SORT_KEYS);
    order->keys[order->count++] = (struct slurm_sort_key){field, descending};
    return ERR_NONE;
}

static enum err_code add_keys(struct slurm_order *order, const struct slurm_fields *fields,
                              const char *piece, struct err *err)
{
    for (const char *at = piece; *at; at++) {
        bool descending = *at == '-';
        at += *at == '-' || *at == '+';
        const struct slurm_field *field = slurm_field_by_name(fields, at);
        if (field)
            return add_key(order, field, descending, err);
        field = slurm_field_by_letter(fields, *at);
        if (!field)
            return err_set(err, ERR_INVALID, "Invalid sort specification: %.80s", piece);
        TRY(add_key(order, field, descending, err));
    }
    return ERR_NONE;
}

enum err_code slurm_order_parse(struct slurm_order *order, const struct slurm_fields *fields,
                                const char *text, struct err *err)
{
    AUTO_STRLIST struct strlist pieces = {0};
    strlist_split(&pieces, text, ", ");
    for (size_t i = 0; i < pieces.count; i++)
        TRY(add_keys(order, fields, pieces.items[i], err));
    return ERR_NONE;
}

bool slurm_order_has_flag(const struct slurm_order *order, unsigned flag)
{
    for (size_t i = 0; i < order->count; i++)
        if (order->keys[i].field->flags & flag)
            return true;
    return false;
}

/* Each row's keys are worked out once, not at each comparison. */
struct sorting {
    const struct slurm_order *order;
    int64_t *values; /* for each row and key: the number, or where the cell starts in `cells` */
    struct buf cells;
};

static int64_t key_value(struct buf *cells, const struct slurm_field *field, const void *row)
{
    if (field->number)
        return field->number(row);
    size_t start = cells->len;
    slurm_field_print(cells, field, row);
    buf_add_char(cells, '\0');
    return (int64_t)start;
}

static int compare_values(const struct slurm_field *field, const char *cells, int64_t a, int64_t b)
{
    if (field->number)
        return COMPARE(a, b);
    return field->flags & SLURM_FIELD_HOSTS ? hostlist_compare(cells + a, cells + b)
                                            : strcmp(cells + a, cells + b);
}

static int compare_positions(const void *left, const void *right, void *context)
{
    const struct sorting *sorting = context;
    const struct slurm_order *order = sorting->order;
    size_t a = *(const size_t *)left;
    size_t b = *(const size_t *)right;
    for (size_t i = 0; i < order->count; i++) {
        int result = compare_values(order->keys[i].field, sorting->cells.data,
                                    sorting->values[a * order->count + i],
                                    sorting->values[b * order->count + i]);
        if (result != 0)
            return (result < 0) == order->keys[i].descending ? 1 : -1;
    }
    return COMPARE(a, b);
}

void slurm_order_sort(const struct slurm_order *order, void *rows, size_t count, size_t row_size)
{
    if (count < 2 || order->count == 0)
        return;
    AUTO_FREE char *unsorted = xcalloc(count, row_size);
    AUTO_FREE size_t *positions = xcalloc(count, sizeof *positions);
    AUTO_FREE int64_t *values = xcalloc(count, order->count * sizeof *values);
    struct sorting sorting = {.order = order, .values = values};
    memcpy(unsorted, rows, count * row_size);
    for (size_t row = 0; row < count; row++) {
        positions[row] = row;
        for (size_t i = 0; i < order->count; i++)
            values[row * order->count + i] =
                key_value(&sorting.cells, order->keys[i].field, unsorted + row * row_size);
    }
    qsort_r(positions, count, sizeof *positions, compare_positions, &sorting);
    for (size_t row = 0; row < count; row++)
        memcpy((char *)rows + row * row_size, unsorted + positions[row] * row_size, row_size);
    buf_free(&sorting.cells);
}
