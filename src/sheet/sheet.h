/* sheet.h - the listings of Drover's own commands, as a table, JSON or CSV.
 *
 * Set `columns` and `column_count`, add rows, and print. The sheet copies its text.
 * A table shows values as people read them ("1.5G", "2h05m", local times), and cuts nothing off.
 * JSON, an array of objects, and CSV have the plain numbers, and instants in UTC.
 */
#ifndef SHEET_SHEET_H
#define SHEET_SHEET_H

#include <stdint.h>
#include <stdio.h>

#include "base/arena.h"
#include "base/buf.h"
#include "base/options.h"

struct sheet;

struct sheet_column {
    const char *key;   /* for JSON and CSV, with its unit if it has one: "wait_s" */
    const char *title; /* for the table, which leaves out a column that has none */
    void (*add)(struct sheet *sheet, const void *row); /* adds exactly one cell */
};

enum sheet_kind {
    SHEET_NOTHING,
    SHEET_TEXT,
    SHEET_FLAG,
    SHEET_COUNT,
    SHEET_REAL,
    SHEET_BYTES,
    SHEET_SECONDS,
    SHEET_INSTANT,
};

enum sheet_tone {
    SHEET_PLAIN,
    SHEET_GOOD,
    SHEET_WARNING,
    SHEET_BAD,
    SHEET_FAINT,
};

struct sheet_cell {
    enum sheet_kind kind;
    enum sheet_tone tone;
    union {
        const char *text;
        int64_t number;
        double real;
    };
};

struct sheet {
    const struct sheet_column *columns;
    size_t column_count;
    const char *if_empty; /* a line in place of a table with no rows */
    struct sheet_cell *cells;
    size_t cell_count;
    struct arena arena;
};

#define SHEET_OF(table) \
    { \
        .columns = (table), .column_count = COUNT_OF(table) \
    }

void sheet_free(struct sheet *sheet);
#define AUTO_SHEET __attribute__((cleanup(sheet_free)))

void sheet_add_row(struct sheet *sheet, const void *row);

/* The cells, for a column's `add`. */
void sheet_nothing(struct sheet *sheet);
void sheet_text(struct sheet *sheet, const char *text);        /* NULL is nothing */
void sheet_text_if_any(struct sheet *sheet, const char *text); /* "" is nothing */
void sheet_flag(struct sheet *sheet, bool flag);
void sheet_count(struct sheet *sheet, int64_t count);
void sheet_real(struct sheet *sheet, double real);
void sheet_bytes(struct sheet *sheet, uint64_t bytes);
void sheet_seconds(struct sheet *sheet, int64_t seconds);
void sheet_instant(struct sheet *sheet, int64_t instant_ms); /* 0 is nothing */

/* Defines an `add` that is one statement, in which `row` points to a `type`. */
#define SHEET_CELL(name, type, statement) \
    static void name(struct sheet *sheet, const void *untyped) \
    { \
        const type *row = untyped; \
        statement; \
    }

/* Colours the cell that was added last. */
void sheet_tone(struct sheet *sheet, enum sheet_tone tone);

enum sheet_format {
    SHEET_TABLE,
    SHEET_JSON,
    SHEET_CSV,
};

option_fn sheet_choose_format;

/* Rows for settings with a member `enum sheet_format format`. */
/* clang-format off */
#define SHEET_OPTIONS(type) \
    {"json", 0, NULL, sheet_choose_format, offsetof(type, format), "print JSON"}, \
    {"csv", 0, NULL, sheet_choose_format, offsetof(type, format), "print CSV"}
/* clang-format on */

/* Colours only a terminal, and not under NO_COLOR. The caller checks the stream for errors. */
void sheet_print(const struct sheet *sheet, enum sheet_format format, FILE *out);

#endif
