/* output.h - the forms in which results are given. The caller checks `out` for errors. */
#ifndef SIM_OUTPUT_H
#define SIM_OUTPUT_H

#include <stdio.h>

#include "sim/sharing.h"

enum {
    MOST_SIDES = 2
};

/* One replay, or two of the same trace, which are called A and B. */
struct results {
    const char *trace_name;
    struct figures sides[MOST_SIDES];
    struct sharing sharings[MOST_SIDES];
    size_t count;
};

void output_text(FILE *out, const struct results *results);
void output_html(FILE *out, const struct results *results);
void output_json(FILE *out, const struct results *results);

/* Of the first side, as CSV. */
void output_schedule(FILE *out, const struct results *results);

#endif
