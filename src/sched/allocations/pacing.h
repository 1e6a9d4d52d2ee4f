/* pacing.h - when a pool may ask Slurm for an allocation, and when it looks at those that it has.
 *
 * A zeroed one may do both at once. A clock that steps back lengthens no pause.
 */
#ifndef SCHED_ALLOCATIONS_PACING_H
#define SCHED_ALLOCATIONS_PACING_H

#include <stdbool.h>
#include <stdint.h>

enum {
    PACING_FIRST_PAUSE_MS = 5000,
    PACING_LONGEST_PAUSE_MS = 600000,
    PACING_FIRST_GAP_MS = 1000,
    PACING_LONGEST_GAP_MS = 60000,
};

struct pacing {
    int64_t pause_ms; /* doubles with each failure */
    int64_t retry_ms;
    int64_t gap_ms; /* doubles with each poll */
    int64_t polled_ms;
    int64_t poll_ms;
};

bool pacing_may_ask(const struct pacing *pacing, int64_t now_ms);
void pacing_failed(struct pacing *pacing, int64_t now_ms);
void pacing_succeeded(struct pacing *pacing);

bool pacing_poll_is_due(const struct pacing *pacing, int64_t now_ms);
void pacing_polled(struct pacing *pacing, int64_t now_ms);

/* Something has changed in Slurm, or will have by `at_ms`. Polls never come closer than the first
 * gap. */
void pacing_expect_news(struct pacing *pacing, int64_t at_ms);

#endif
