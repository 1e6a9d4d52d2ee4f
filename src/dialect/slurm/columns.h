/* columns.h - listings whose columns the user chooses, from a table of fields.
 *
 * A row is opaque here: only the functions of its fields look inside. Widths count bytes, as
 * Slurm's do, but a cut never falls inside a UTF-8 character.
 */
#ifndef DIALECT_SLURM_COLUMNS_H
#define DIALECT_SLURM_COLUMNS_H

#include <stdbool.h>
#include <stdint.h>

#include "base/arena.h"
#include "base/buf.h"
#include "base/err.h"

enum {
    SLURM_WIDEST_COLUMN = 65535,
    SLURM_MOST_COLUMNS = 1000,
};

enum slurm_field_flag {
    SLURM_FIELD_HOSTS = 1 << 0,        /* sorts as node names do: n2 before n10 */
    SLURM_FIELD_NEVER_CUT = 1 << 1,    /* if it starts with a digit, it overflows instead */
    SLURM_FIELD_CUT_UNMARKED = 1 << 2, /* gets no '+' when it is cut */
    SLURM_FIELD_WHOLE_NODES = 1 << 3,  /* overflows, as does its header, unless in parentheses */
    SLURM_FIELD_OWN_FLAG = 1 << 8,     /* this bit and those above are for the table's owner */
};

/* A cell is what `print` appends; failing that, `number`, as `format` shows it or else in digits;
 * failing that, `constant`, or nothing. Rows sort by `number` if there is one, and otherwise by
 * their cells. */
struct slurm_field {
    const char *name;   /* NULL if it has only a letter */
    char letter;        /* 0 if it has only a name */
    const char *header; /* NULL if it is the name */
    void (*print)(struct buf *out, const void *row);
    int64_t (*number)(const void *row);
    void (*format)(struct buf *out, int64_t number);
    const char *constant;
    int width; /* sacct's default; negative for a field set to the left */
    unsigned flags;
    /* In place of `print`, where many fields differ only in their `detail`. */
    void (*print_detail)(struct buf *out, const void *row, const void *detail);
    const void *detail;
};

struct slurm_fields {
    const struct slurm_field *items;
    size_t count;
    /* Optional: whether a field is left empty in this row. Only sacct's formats heed it. */
    bool (*is_blank)(const struct slurm_field *field, const void *row);
};

struct slurm_column {
    const struct slurm_field *field; /* NULL for a blank */
    size_t width;                    /* 0 for as wide as each cell */
    bool to_right;
    const char *suffix;
};

/* A zeroed layout has no columns. The parsers below add to it. */
struct slurm_layout {
    struct slurm_column *columns;
    size_t count;
    bool marks_cuts;    /* with a '+', as sacct does */
    struct buf unknown; /* what named no field, with commas between: for the caller to report */
    bool (*is_blank)(const struct slurm_field *field, const void *row);
    struct arena arena;
    struct buf cell;
};

void slurm_layout_free(struct slurm_layout *layout);
#define AUTO_SLURM_LAYOUT __attribute__((cleanup(slurm_layout_free)))

/* In any case of letters. NULL if there is none. */
const struct slurm_field *slurm_field_by_name(const struct slurm_fields *fields, const char *name);
const struct slurm_field *slurm_field_by_letter(const struct slurm_fields *fields, char letter);

/* For base/catalogue.h, if that is wanted. A field that is always the same counts as ignored. */
void slurm_catalogue_fields(const char *section, const struct slurm_fields *fields);

/* "%.18i %9P|%j", or "%all" for every field with a letter, in the table's order. An unknown
 * letter is noted in `unknown` and printed as it was typed. */
MUST_USE enum err_code slurm_layout_parse_letters(struct slurm_layout *layout,
                                                  const struct slurm_fields *fields,
                                                  const char *format, struct err *err);

/* "JobID,Name:.10|,State:". An unknown name is noted in `unknown` and printed as a blank. */
MUST_USE enum err_code slurm_layout_parse_names(struct slurm_layout *layout,
                                                const struct slurm_fields *fields,
                                                const char *format, struct err *err);

/* sacct's "JobID,State%-12,alloc%5" or "ALL". The start of a name means the first field that
 * starts so. An unknown name is an error. */
MUST_USE enum err_code slurm_layout_parse_accounting(struct slurm_layout *layout,
                                                     const struct slurm_fields *fields,
                                                     const char *format, struct err *err);

/* Drops the widths and puts `delimiter`, which must outlive the layout, between the columns. */
void slurm_layout_delimit(struct slurm_layout *layout, const char *delimiter, bool also_at_end);

/* Whether any column's field has the flag. */
bool slurm_layout_has_flag(const struct slurm_layout *layout, unsigned flag);

/* The bare cell, with its control characters still in it. */
void slurm_field_print(struct buf *out, const struct slurm_field *field, const void *row);

/* Each appends one line. Control characters in a row's cells are made harmless. */
void slurm_layout_add_header(struct buf *out, const struct slurm_layout *layout);
void slurm_layout_add_rule(struct buf *out, const struct slurm_layout *layout);
void slurm_layout_add_row(struct buf *out, struct slurm_layout *layout, const void *row);

#endif
