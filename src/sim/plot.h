/* plot.h - charts as inline SVG. The page's style sheet colours them, by the classes s0 and s1. */
#ifndef SIM_PLOT_H
#define SIM_PLOT_H

#include "sim/output.h"

/* One series for each side, each of `count` values, none negative. */
struct plot {
    const char *title;
    enum unit unit;
    const double *series[MOST_SIDES];
    size_t series_count;
    size_t count;
};

/* The values are evenly spaced, from 0 to `extent` along the horizontal axis. */
void plot_lines(FILE *out, const struct plot *plot, enum unit across, double extent);

/* A row of bars for each name. */
void plot_bars(FILE *out, const struct plot *plot, const char *const *names);

/* Writes valid UTF-8 so that it stays text in a page. */
void plot_write_escaped(FILE *out, const char *text);

#endif
