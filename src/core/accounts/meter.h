/* meter.h - usage that grows while jobs run and decays by a half-life, in closed form.
 *
 * Usage is in weighted CPU-seconds. `life_s` is the mean life: the half-life over ln 2.
 */
#ifndef CORE_ACCOUNTS_METER_H
#define CORE_ACCOUNTS_METER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Less than this is what rounding leaves behind. */
#define METER_NOISE 1e-4

/* The time that an attempt has run, taken as one stretch. A zeroed one is none. */
struct stint {
    int64_t begin_ms;
    int64_t end_ms; /* 0 while it runs */
    double rate;
    int64_t cpus;
    bool is_over; /* and not just suspended */
};

/* Start from a zeroed one. */
struct meter {
    double usage; /* as of at_ms */
    int64_t at_ms;
    double rate; /* of the stints that run */
    size_t running;
};

/* The part of it from `from_ms` on. */
struct stint stint_since(struct stint stint, int64_t from_ms);

/* What it has added up to by now. */
double stint_usage(const struct stint *stint, int64_t now_ms, double life_s);

double meter_read(const struct meter *meter, int64_t now_ms, double life_s);

/* Adds a stint, or takes away one that was added. `usage` is its stint_usage. */
void meter_book(struct meter *meter, const struct stint *stint, double usage, bool adding,
                int64_t now_ms, double life_s);

#endif
