/* counter.h - a limit: a cap on something that a set of running jobs adds up to.
 *
 * Whoever makes a counter owns it, and keeps it while any terms name it. The queue keeps its use.
 */
#ifndef SCHED_QUEUE_COUNTER_H
#define SCHED_QUEUE_COUNTER_H

#include "sched/place/place.h"

enum measure {
    MEASURE_JOBS,
    MEASURE_CPUS,
    MEASURE_NODES, /* a node that two jobs share counts for each */
    MEASURE_MEMORY_MIB,
    MEASURE_GPUS,
    MEASURE_COUNT,
};

/* How much of each measure one job has. */
struct extent {
    int64_t of[MEASURE_COUNT];
};

enum counter_basis {
    COUNTER_HELD,      /* what the jobs hold */
    COUNTER_TIME_LEFT, /* that, times the seconds left to their limits: it runs down with time */
    COUNTER_BUDGET,    /* that, times the seconds of their whole limits, and `spent` besides */
};

/* Whose limit it is. What does not apply is NULL. The strings are the owner's. */
struct counter_name {
    const char *user;
    const char *account;
    const char *qos;
    const char *partition;
    Reason reason; /* as listings show it */
};

/* Start from a zeroed one. After changing `cap`, `spent` or `renews_ms`, call queue_judge_afresh.
 */
struct counter {
    struct counter_name name;
    enum measure measure;
    enum counter_basis basis;
    bool each_job; /* the cap is on each job alone, so nothing is booked */
    int64_t cap;
    int64_t spent;     /* of a budget, by jobs that have ended */
    int64_t renews_ms; /* for forecasts: when `spent` goes back to nothing; 0 for never */

    int64_t held;    /* kept by counter_book */
    int64_t seconds; /* likewise: amounts times their ends, or times their limits */

    /* The queue's: room that blocked jobs keep from those behind them, and in which pass. */
    int64_t claimed;
    uint64_t claimed_in;
    uint64_t awaited_in;
    uint64_t refused_in; /* the last pass or review in which it had no room for some job */
    size_t stops_zone;   /* see zones_note_refusal; 0 for none */
};

/* A job's time, as a counter sees it. A job with no limit counts as a year. */
struct counted_time {
    int64_t limit_s;
    int64_t end_s; /* since 1970; while it is paused, the seconds that it has left */
    bool paused;
};

struct counted_time counted_time_from(int64_t start_ms, int64_t limit_s);

struct extent extent_of_seating(const struct seating *seating);

/* The least that the demand could come to, wherever it were seated. */
struct extent extent_of_demand(const struct demand *demand);

void counter_book(struct counter *counter, const struct extent *extent, struct counted_time time,
                  bool holding);

/* Both are in the unit of the cap. */
int64_t counter_use(const struct counter *counter, int64_t now_ms);
int64_t counter_cost(const struct counter *counter, const struct extent *extent, int64_t limit_s);

/* When time alone makes room for `cost`: `now_ms` if there is room, and 0 if it never will. */
int64_t counter_room_ms(const struct counter *counter, int64_t cost, int64_t now_ms);

#endif
