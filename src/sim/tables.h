/* tables.h - the results as tables of printable text, for the terminal and the report alike. */
#ifndef SIM_TABLES_H
#define SIM_TABLES_H

#include "sim/output.h"

/* The first row holds the headings. All of it lives in the arena that it was made in. */
struct table {
    const char *title;
    size_t columns;
    const char **cells; /* row by row */
    size_t cell_count;
    size_t prose_column; /* read from the left, like the first; 0 for none */
    const char *note;    /* NULL for none */
};

struct table table_of_whole(const struct results *results, struct arena *arena);
struct table table_of_groups(const struct results *results, enum grouping grouping,
                             size_t most_rows, struct arena *arena);

/* These have no cells if the site has no condos. */
struct table table_of_sharing(const struct results *results, size_t side, struct arena *arena);
struct table table_of_condos(const struct results *results, size_t side, struct arena *arena);

/* It has no cells if nothing was skipped. */
struct table table_of_skips(const struct results *results, size_t side, struct arena *arena);

/* "A: site.yaml, 64 CPUs, policy easy" */
const char *table_describe_side(const struct results *results, size_t side, struct arena *arena);

#endif
