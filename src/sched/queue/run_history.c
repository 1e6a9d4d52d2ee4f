#include "sched/queue/run_history.h"

#include <math.h>
#include <string.h>

#include "base/macros.h"
#include "model/job.h"

/* With nothing else to go by, a job that has no limit is taken for a long one. */
enum {
    UNLIMITED_GUESS_S = 7 * 24 * 3600
};

int64_t run_history_bound(int64_t limit_s)
{
    return limit_s == TIME_UNLIMITED ? UNLIMITED_GUESS_S : GREATER(limit_s, 1);
}

static double part_used(const struct past_run *run)
{
    return LESSER((double)run->run_s / (double)run_history_bound(run->limit_s), 1);
}

bool run_history_learn(struct run_history *run_history, int64_t limit_s, int64_t run_s)
{
    struct past_run run = {limit_s, GREATER(run_s, 1)};
    bool news = part_used(&run) < 1;
    for (size_t i = 0; i < run_history->count && !news; i++)
        news = part_used(&run_history->runs[i]) < 1;
    memmove(run_history->runs + 1, run_history->runs,
            (RUN_HISTORY_KEPT - 1) * sizeof *run_history->runs);
    run_history->runs[0] = run;
    run_history->count = LESSER(run_history->count + 1, RUN_HISTORY_KEPT);
    return news;
}

int64_t run_history_predict(const struct run_history *run_history, int64_t limit_s)
{
    if (run_history->count == 0)
        return run_history_bound(limit_s);
    const struct past_run *last = &run_history->runs[0];
    const struct past_run *before = &run_history->runs[run_history->count > 1];
    size_t alike = 0;
    for (size_t i = 0; i < run_history->count && alike < 2; i++) {
        if (run_history->runs[i].limit_s != limit_s)
            continue;
        before = &run_history->runs[i];
        if (alike++ == 0)
            last = before;
    }
    return (int64_t)ceil((double)run_history_bound(limit_s) *
                         sqrt(part_used(last) * part_used(before)));
}
