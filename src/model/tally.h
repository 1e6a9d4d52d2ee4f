/* tally.h - what attempts held during a period, added up by account and by user or size.
 *
 * Its memory grows with the number of those, not with the number of jobs.
 */
#ifndef MODEL_TALLY_H
#define MODEL_TALLY_H

#include "base/arena.h"
#include "model/job.h"
#include "model/sums.pb-c.h"

enum tally_measure {
    TALLY_CPUS,
    TALLY_MEMORY_MIB,
    TALLY_NODES,
    TALLY_GPUS,
    TALLY_BILLING,
    TALLY_MEASURES,
};

struct tally_sum {
    double seconds[TALLY_MEASURES]; /* each amount, times the time that it was held */
    uint64_t attempts;              /* those that ran in the period */
};

struct tally_cell {
    const char *account;
    const char *user; /* empty if the tally is by size */
    uint64_t cpus;    /* 0 unless it is */
    struct tally_sum sum;
};

/* Set the members above `cells`, and leave the rest zeroed. */
struct tally {
    int64_t since_ms;
    int64_t until_ms;
    int64_t now_ms; /* what still runs is counted up to this */
    bool by_size;
    uint32_t *gids; /* if there are any, only these groups' jobs count */
    size_t gid_count;
    bool wants_waiting; /* the cells of jobs that wait must not be left out */

    struct tally_cell *cells; /* in the order of their first three members */
    size_t count;
    struct arena arena;
};

/* Frees all that was added. The tally may be used again. */
void tally_clear(struct tally *tally);
#define AUTO_TALLY __attribute__((cleanup(tally_clear)))

/* An attempt that did not run in the period gets its cell, but adds nothing to it. */
void tally_add(struct tally *tally, const Job *job);

/* How long an attempt ran between two instants; negative if it did not. A record does not say when
 * its past suspensions were, so they are spread over its life. */
double tally_seconds_between(const Job *job, int64_t since_ms, int64_t until_ms, int64_t now_ms);

void tally_sum_add(struct tally_sum *sum, const struct tally_sum *more);

/* A cell as it is sent, or NULL past the last. It lives in the arena, and points into the tally. */
SumsRow *tally_row(struct tally *tally, size_t position, struct arena *arena);

/* One that is malformed is left out. */
void tally_add_row(struct tally *tally, const SumsRow *row);

#endif
