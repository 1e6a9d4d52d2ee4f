/* run_history.h - how long someone's last few jobs ran, and so how long the next is likely to. */
#ifndef SCHED_QUEUE_RUN_HISTORY_H
#define SCHED_QUEUE_RUN_HISTORY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    RUN_HISTORY_KEPT = 8
};

/* A zeroed one knows nothing. */
struct run_history {
    struct past_run {
        int64_t limit_s;
        int64_t run_s;
    } runs[RUN_HISTORY_KEPT]; /* the latest first */
    size_t count;
};

/* False if that changes no prediction, nor will any later. */
bool run_history_learn(struct run_history *run_history, int64_t limit_s, int64_t run_s);

/* In seconds; never more than the limit. */
int64_t run_history_predict(const struct run_history *run_history, int64_t limit_s);

/* The limit, or what stands for it if there is none. */
int64_t run_history_bound(int64_t limit_s);

#endif
