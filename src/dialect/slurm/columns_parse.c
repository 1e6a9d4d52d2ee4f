/* columns_parse.c - the three ways in which Slurm's commands are told their columns. */
#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "base/number.h"
#include "base/strlist.h"
#include "base/text.h"
#include "dialect/slurm/columns.h"

enum {
    NAMED_COLUMN_WIDTH = 20
};

static enum err_code add_column(struct slurm_layout *layout, struct slurm_column column,
                                struct err *err)
{
    if (layout->count == SLURM_MOST_COLUMNS)
        return err_set(err, ERR_TOO_BIG, "a format may have at most %d fields", SLURM_MOST_COLUMNS);
    column.suffix = arena_strdup(&layout->arena, column.suffix);
    ARENA_PUSH(&layout->arena, layout->columns, layout->count, column);
    return ERR_NONE;
}

static void note_unknown(struct slurm_layout *layout, const char *name, size_t length)
{
    if (layout->unknown.len > 0)
        buf_add_char(&layout->unknown, ',');
    buf_add(&layout->unknown, name, length);
}

/* With no digits at the cursor, the width is 0. */
static enum err_code scan_width(const char **cursor, struct slurm_column *column, struct err *err)
{
    const char *digits = *cursor;
    uint64_t width = 0;
    if (isdigit((unsigned char)*digits) &&
        (!number_scan(cursor, &width) || width > SLURM_WIDEST_COLUMN))
        return err_set(err, ERR_TOO_BIG, "a column may be at most %d wide, not %.*s",
                       SLURM_WIDEST_COLUMN, (int)strspn(digits, "0123456789"), digits);
    column->width = width;
    return ERR_NONE;
}

static enum err_code scan_side_and_width(const char **cursor, struct slurm_column *column,
                                         struct err *err)
{
    column->to_right = **cursor == '.';
    *cursor += column->to_right;
    return scan_width(cursor, column, err);
}

static enum err_code add_every_letter(struct slurm_layout *layout,
                                      const struct slurm_fields *fields, struct err *err)
{
    for (size_t i = 0; i < fields->count; i++)
        if (fields->items[i].letter)
            TRY(add_column(layout, (struct slurm_column){&fields->items[i], .suffix = ""}, err));
    slurm_layout_delimit(layout, "|", false);
    return ERR_NONE;
}

static enum err_code add_lettered(struct slurm_layout *layout, const struct slurm_fields *fields,
                                  const char *piece, struct err *err)
{
    struct slurm_column column = {0};
    const char *cursor = piece;
    TRY(scan_side_and_width(&cursor, &column, err));
    column.field = slurm_field_by_letter(fields, *cursor);
    if (column.field) {
        column.suffix = cursor + 1;
        return add_column(layout, column, err);
    }
    AUTO_FREE char *typed = xasprintf("%%%s", piece);
    note_unknown(layout, typed, strcspn(typed, " ,|"));
    return add_column(layout, (struct slurm_column){.suffix = typed}, err);
}

enum err_code slurm_layout_parse_letters(struct slurm_layout *layout,
                                         const struct slurm_fields *fields, const char *format,
                                         struct err *err)
{
    if (strcasecmp(format, "%all") == 0)
        return add_every_letter(layout, fields, err);
    AUTO_STRLIST struct strlist pieces = {0};
    strlist_split(&pieces, format, "%");
    for (size_t i = 0; i < pieces.count; i++) {
        if (i == 0 && format[0] != '%')
            TRY(add_column(layout, (struct slurm_column){.suffix = pieces.items[0]}, err));
        else
            TRY(add_lettered(layout, fields, pieces.items[i], err));
    }
    return ERR_NONE;
}

static enum err_code add_named(struct slurm_layout *layout, const struct slurm_fields *fields,
                               char *piece, struct err *err)
{
    struct slurm_column column = {.width = NAMED_COLUMN_WIDTH, .suffix = ""};
    const char *name = strsep(&piece, ":");
    if (piece) {
        column.suffix = piece;
        TRY(scan_side_and_width(&column.suffix, &column, err));
    }
    column.field = slurm_field_by_name(fields, name);
    if (!column.field)
        note_unknown(layout, name, strlen(name));
    return add_column(layout, column, err);
}

enum err_code slurm_layout_parse_names(struct slurm_layout *layout,
                                       const struct slurm_fields *fields, const char *format,
                                       struct err *err)
{
    AUTO_STRLIST struct strlist pieces = {0};
    strlist_split(&pieces, format, ",");
    for (size_t i = 0; i < pieces.count; i++)
        TRY(add_named(layout, fields, pieces.items[i], err));
    return ERR_NONE;
}

static const struct slurm_field *field_by_start(const struct slurm_fields *fields,
                                                const char *start)
{
    const struct slurm_field *field = slurm_field_by_name(fields, start);
    for (size_t i = 0; !field && *start && i < fields->count; i++)
        if (strncasecmp(fields->items[i].name, start, strlen(start)) == 0)
            field = &fields->items[i];
    return field;
}

static enum err_code refuse_field(const struct slurm_fields *fields, const char *name,
                                  struct err *err)
{
    struct spelling spelling = {.typed = name};
    for (size_t i = 0; i < fields->count; i++)
        spelling_offer(&spelling, fields->items[i].name);
    if (spelling_is_close(&spelling))
        return err_set(err, ERR_INVALID, "Invalid field requested: \"%.80s\"; did you mean %s?",
                       name, spelling.nearest);
    return err_set(err, ERR_INVALID, "Invalid field requested: \"%.80s\"", name);
}

/* `width` is what followed the '%', or NULL. */
static enum err_code add_accounted(struct slurm_layout *layout, const struct slurm_field *field,
                                   const char *width, struct err *err)
{
    struct slurm_column column = {field, (size_t)abs(field->width), field->width > 0, " "};
    if (width && *width) {
        column.to_right = *width != '-';
        const char *cursor = width + (*width == '-' || *width == '+');
        TRY(scan_width(&cursor, &column, err));
        if (*cursor)
            return err_set(err, ERR_INVALID, "the width of %s, '%.80s', is not a number",
                           field->name, width);
    }
    return add_column(layout, column, err);
}

enum err_code slurm_layout_parse_accounting(struct slurm_layout *layout,
                                            const struct slurm_fields *fields, const char *format,
                                            struct err *err)
{
    layout->marks_cuts = true;
    layout->is_blank = fields->is_blank;
    AUTO_STRLIST struct strlist pieces = {0};
    strlist_split(&pieces, format, ", \t\r\n");
    for (size_t i = 0; i < pieces.count; i++) {
        char *width = pieces.items[i];
        const char *name = strsep(&width, "%");
        if (strcasecmp(name, "all") == 0) {
            for (size_t each = 0; each < fields->count; each++)
                TRY(add_accounted(layout, &fields->items[each], width, err));
            continue;
        }
        const struct slurm_field *field = field_by_start(fields, name);
        if (!field)
            return refuse_field(fields, name, err);
        TRY(add_accounted(layout, field, width, err));
    }
    return ERR_NONE;
}
