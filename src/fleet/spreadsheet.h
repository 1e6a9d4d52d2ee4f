/* spreadsheet.h - the rows of a file that a spreadsheet saved as text. All lives in the arena. */
#ifndef FLEET_SPREADSHEET_H
#define FLEET_SPREADSHEET_H

#include <stdbool.h>
#include <stdint.h>

#include "base/arena.h"
#include "base/err.h"

enum {
    SPREADSHEET_MOST_BYTES = 16 << 20,
    SPREADSHEET_MOST_COLUMNS = 1024, /* up to the last that is not blank */
};

/* Each cell is one line of UTF-8, with no blanks around it. Blank cells at the end are left out. */
struct spreadsheet_row {
    uint32_t line; /* where it begins */
    char **cells;
    size_t count;
};

/* Blank rows are left out. */
struct spreadsheet {
    struct spreadsheet_row *rows;
    size_t count;
};

/* Gives the file as UTF-8. "-" is standard input, and `encoding` may be NULL. */
MUST_USE enum err_code spreadsheet_read(const char *path, const char *encoding, struct arena *arena,
                                        char **text, struct err *err);

/* Stops after `most_rows`. On failure the rows before the fault are kept, and the message starts
 * with "name:line". */
MUST_USE enum err_code spreadsheet_split(const char *name, const char *text, char separator,
                                         size_t most_rows, struct arena *arena,
                                         struct spreadsheet *sheet, struct err *err);

/* Empty past the row's end. */
const char *spreadsheet_cell(const struct spreadsheet_row *row, size_t column);

#endif
