/* condo_tally.h - what each condo used, lent and borrowed in each of some periods.
 *
 * Attempts may be added in any order. Its memory grows with the condos and the periods, not with
 * the number of jobs. It owns all but the bounds.
 */
#ifndef MODEL_CONDO_TALLY_H
#define MODEL_CONDO_TALLY_H

#include "base/arena.h"
#include "model/job.h"
#include "model/sums.pb-c.h"

/* The row of the nodes that the site owns, and of the people who are in no condo. */
#define CONDO_TALLY_NONE ""

enum {
    CONDO_TALLY_MOST_PERIODS = 1200
};

enum condo_flow {
    CONDO_USED,        /* by its people, on its nodes */
    CONDO_LENT,        /* to anyone else, on its nodes */
    CONDO_BORROWED,    /* by its people, as guests */
    CONDO_COMMON,      /* by its people, on the site's nodes */
    CONDO_GUESTS_LOST, /* thrown away for its people, on all the nodes of the guests */
    CONDO_OWN_LOST,    /* of its people's work, thrown away for anyone */
    CONDO_FLOWS,
};

struct condo_time {
    double cpu_s;
    double gpu_s;
};

/* Of the attempts that started in the period. */
struct condo_waits {
    uint64_t starts;
    double sum_s;
    double longest_s;
};

/* Lost work counts in the period in which it was lost. */
struct condo_sum {
    struct condo_time flows[CONDO_FLOWS];
    struct condo_waits at_home; /* wholly on its people's own nodes */
    struct condo_waits away;
    uint64_t guests_evicted;
    uint64_t own_evicted;
    double guests_suspended_s;
};

struct condo_row {
    const char *condo;
    struct condo_sum *periods;
};

/* Set the members above `rows`, and leave the rest zeroed. */
struct condo_tally {
    const int64_t *bounds_ms; /* ascending, and one more than the periods */
    size_t period_count;
    int64_t now_ms; /* what still runs is counted up to this */

    struct condo_row *rows; /* by name */
    size_t count;
    struct arena arena;
};

/* Frees all that was added. The tally may be used again. */
void condo_tally_clear(struct condo_tally *tally);

void condo_tally_add(struct condo_tally *tally, const Job *job);

/* The condo's sum for each period, or NULL if no attempt has had to do with it. */
const struct condo_sum *condo_tally_find(const struct condo_tally *tally, const char *condo);

void condo_sum_add(struct condo_sum *sum, const struct condo_sum *more);

/* The sum of one condo and period as it is sent, or NULL past the last. It lives in the arena, and
 * points into the tally. */
SumsRow *condo_tally_row(const struct condo_tally *tally, size_t position, struct arena *arena);

/* Puts it in its place. One that is malformed is left out. */
void condo_tally_take_row(struct condo_tally *tally, const SumsRow *row);

#endif
