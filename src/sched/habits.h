/* habits.h - how long someone's last few jobs ran, and so how long the next is likely to. */
#ifndef SCHED_HABITS_H
#define SCHED_HABITS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    HABITS_KEPT = 8
};

/* A zeroed one knows nothing. */
struct habits {
    struct past_run {
        int64_t limit_s;
        int64_t run_s;
    } runs[HABITS_KEPT]; /* the latest first */
    size_t count;
};

/* False if that changes no prediction, nor will any later. */
bool habits_learn(struct habits *habits, int64_t limit_s, int64_t run_s);

/* In seconds; never more than the limit. */
int64_t habits_predict(const struct habits *habits, int64_t limit_s);

/* The limit, or what stands for it if there is none. */
int64_t habits_bound(int64_t limit_s);

#endif
