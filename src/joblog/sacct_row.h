/* sacct_row.h - the lines that `sacct -P` prints, split into the columns that we read. */
#ifndef JOBLOG_SACCT_ROW_H
#define JOBLOG_SACCT_ROW_H

#include <stdbool.h>
#include <stddef.h>

#include "base/err.h"

enum sacct_column {
    SACCT_ID,
    SACCT_RAW_ID,
    SACCT_USER,
    SACCT_UID,
    SACCT_GROUP,
    SACCT_ACCOUNT,
    SACCT_PARTITION,
    SACCT_QOS,
    SACCT_SUBMIT,
    SACCT_ELIGIBLE,
    SACCT_START,
    SACCT_END,
    SACCT_ELAPSED,
    SACCT_RAW_ELAPSED,
    SACCT_LIMIT,
    SACCT_RAW_LIMIT,
    SACCT_STATE,
    SACCT_CPUS,
    SACCT_ALLOCATED_CPUS,
    SACCT_REQUESTED_CPUS,
    SACCT_ALLOCATED,
    SACCT_REQUESTED,
    SACCT_NODES,
    SACCT_EXIT_CODE,
    SACCT_NAME,
    SACCT_COLUMNS,
};

extern const char *const sacct_column_names[SACCT_COLUMNS];

/* Positions count from 1, and 0 means that there is no such column. */
struct sacct_header {
    char delimiter;
    size_t count;
    size_t positions[SACCT_COLUMNS];
    size_t first_free_text; /* those whose values may hold the delimiter */
    size_t last_free_text;
};

/* What follows the first name of a header: '|', or by --delimiter or a spreadsheet a tab, a
 * semicolon or a comma. 0 if the line is no header. */
char sacct_find_delimiter(const char *line);

/* Refuses a header that lacks a column which is needed. */
MUST_USE enum err_code sacct_header_read(struct sacct_header *header, const char *line,
                                         struct err *err);

/* Cuts up `line`. A cell is NULL if its column is absent. Gives NULL, or why the line is of no use.
 */
const char *sacct_row_split(const struct sacct_header *header, char *line,
                            const char *cells[SACCT_COLUMNS]);

#endif
