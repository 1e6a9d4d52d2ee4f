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

/* A cell that repeats the one `above` shares its place, so most ties need no text compared. */
static int64_t key_value(struct buf *cells, const struct slurm_field *field, const void *row,
                         const int64_t *above)
{
    if (field->number)
        return field->number(row);
    size_t start = cells->len;
    slurm_field_print(cells, field, row);
    buf_add_char(cells, '\0');
    if (!above || strcmp(cells->data + *above, cells->data + start) != 0)
        return (int64_t)start;
    buf_truncate(cells, start);
    return *above;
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
    const int64_t *of_a = sorting->values + a * order->count;
    const int64_t *of_b = sorting->values + b * order->count;
    for (size_t i = 0; i < order->count; i++) {
        if (of_a[i] == of_b[i])
            continue;
        int result = compare_values(order->keys[i].field, sorting->cells.data, of_a[i], of_b[i]);
        if (result != 0)
            return (result < 0) == order->keys[i].descending ? 1 : -1;
    }
    return COMPARE(a, b);
}

static bool is_in_order(struct sorting *sorting, size_t count)
{
    for (size_t row = 1; row < count; row++)
        if (compare_positions(&(size_t){row - 1}, &row, sorting) > 0)
            return false;
    return true;
}

static void rearrange(struct sorting *sorting, char *rows, size_t count, size_t row_size)
{
    AUTO_FREE size_t *positions = xcalloc(count, sizeof *positions);
    for (size_t row = 0; row < count; row++)
        positions[row] = row;
    qsort_r(positions, count, sizeof *positions, compare_positions, sorting);
    AUTO_FREE char *unsorted = xmalloc(count * row_size);
    memcpy(unsorted, rows, count * row_size);
    for (size_t row = 0; row < count; row++)
        memcpy(rows + row * row_size, unsorted + positions[row] * row_size, row_size);
}

void slurm_order_sort(const struct slurm_order *order, void *rows, size_t count, size_t row_size)
{
    if (count < 2 || order->count == 0)
        return;
    AUTO_FREE int64_t *values = xcalloc(count, order->count * sizeof *values);
    struct sorting sorting = {.order = order, .values = values};
    int64_t *value = values;
    for (size_t row = 0; row < count; row++)
        for (size_t i = 0; i < order->count; i++, value++)
            *value = key_value(&sorting.cells, order->keys[i].field, (char *)rows + row * row_size,
                               row > 0 ? value - order->count : NULL);
    if (!is_in_order(&sorting, count))
        rearrange(&sorting, rows, count, row_size);
    buf_free(&sorting.cells);
}
