/* figures.h - what a replay comes to: overall, by account and by the size of jobs. */
#ifndef SIM_FIGURES_H
#define SIM_FIGURES_H

#include "base/arena.h"
#include "base/buf.h"
#include "sim/replay.h"

enum figure {
    FIGURE_JOBS,
    FIGURE_MEAN_WAIT,
    FIGURE_SLOWDOWN,
    FIGURE_MAX_WAIT,
    FIGURE_UTILISATION,
    GROUP_FIGURES, /* the rest are only of the whole */
    FIGURE_MEDIAN_WAIT = GROUP_FIGURES,
    FIGURE_95TH_WAIT,
    FIGURE_WIDEST_WAIT,
    FIGURE_SPAN,
    FIGURES,
};

enum unit {
    UNIT_COUNT,
    UNIT_SECONDS,
    UNIT_RATIO,
    UNIT_FRACTION,
};

struct figure_spec {
    const char *key;
    const char *title;
    const char *heading; /* shorter, for a column */
    enum unit unit;
    bool is_whole;
};

extern const struct figure_spec figure_specs[FIGURES];

struct group {
    const char *name; /* printable UTF-8 */
    double values[FIGURES];
};

enum grouping {
    BY_SIZE,
    BY_ACCOUNT,
    GROUPINGS,
};

struct grouping_spec {
    const char *key;
    const char *member_key;
    const char *title;
    const char *heading;
};

extern const struct grouping_spec grouping_specs[GROUPINGS];

/* The groups and their order follow from the trace alone, so two replays of it line up: sizes
 * ascend, and accounts descend by the CPU time in the log. A zeroed one is empty. */
struct figures {
    const struct replay *replay;
    struct group whole;
    struct group *groups[GROUPINGS];
    size_t group_counts[GROUPINGS];
    int64_t first_submit_s;
    int64_t *waits_s; /* of the jobs that ran, ascending */
    struct arena arena;
};

/* The replay must outlive them. */
void figures_work_out(struct figures *figures, const struct replay *replay);
void figures_free(struct figures *figures);

/* The wait that this fraction of the jobs did not exceed. */
int64_t figures_wait_quantile_s(const struct figures *figures, double fraction);

/* For people: "1h 54m", "92.73", "69.7%". */
void figures_format(struct buf *out, enum unit unit, double value);

/* "-54%", or nothing where there is no such change. */
void figures_format_change(struct buf *out, double before, double after);

#endif
