/* sharing.h - what a site's condos gain and lose by sharing: one trace, replayed in three ways. */
#ifndef SIM_SHARING_H
#define SIM_SHARING_H

#include "sim/figures.h"

enum way {
    WAY_SHARED,     /* as the site would run */
    WAY_NODE_ORDER, /* guests are placed and evicted in the order of the nodes */
    WAY_UNSHARED,   /* no partition is for guests */
    WAYS,
};

struct way_spec {
    const char *key;
    const char *heading;
};

extern const struct way_spec way_specs[WAYS];

enum condo_figure {
    CONDO_FIGURE_USED,
    CONDO_FIGURE_LENT,
    CONDO_FIGURE_BORROWED,
    CONDO_FIGURE_HOME_WAIT,
    CONDO_FIGURE_EVICTED,
    CONDO_FIGURE_LOST,
    CONDO_FIGURE_SUSPENDED,
    CONDO_FIGURES,
};

extern const struct figure_spec condo_figure_specs[CONDO_FIGURES];

/* A zeroed one is empty, as it is for a site with no condos. */
struct sharing {
    struct way_figures {
        double whole[FIGURES];
        double of_condos[CONDO_FIGURES];
    } ways[WAYS];
    double (*by_condo)[CONDO_FIGURES]; /* when shared, in the site's order */
    size_t condo_count;
};

/* `shared` is of the replay on the machine as it is, and as it is left. */
MUST_USE enum err_code sharing_work_out(struct sharing *sharing, const struct figures *shared,
                                        struct machine *machine, struct err *err);
void sharing_free(struct sharing *sharing);

#endif
