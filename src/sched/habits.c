#include "sched/habits.h"

#include <math.h>
#include <string.h>

#include "base/macros.h"
#include "model/job.h"

/* With nothing else to go by, a job that has no limit is taken for a long one. */
enum {
    UNLIMITED_GUESS_S = 7 * 24 * 3600
};

int64_t habits_bound(int64_t limit_s)
{
    return limit_s == TIME_UNLIMITED ? UNLIMITED_GUESS_S : GREATER(limit_s, 1);
}

static double part_used(const struct past_run *run)
{
    return LESSER((double)run->run_s / (double)habits_bound(run->limit_s), 1);
}

bool habits_learn(struct habits *habits, int64_t limit_s, int64_t run_s)
{
    struct past_run run = {limit_s, GREATER(run_s, 1)};
    bool news = part_used(&run) < 1;
    for (size_t i = 0; i < habits->count && !news; i++)
        news = part_used(&habits->runs[i]) < 1;
    memmove(habits->runs + 1, habits->runs, (HABITS_KEPT - 1) * sizeof *habits->runs);
    habits->runs[0] = run;
    habits->count = LESSER(habits->count + 1, HABITS_KEPT);
    return news;
}

int64_t habits_predict(const struct habits *habits, int64_t limit_s)
{
    if (habits->count == 0)
        return habits_bound(limit_s);
    const struct past_run *last = &habits->runs[0];
    const struct past_run *before = &habits->runs[habits->count > 1];
    size_t alike = 0;
    for (size_t i = 0; i < habits->count && alike < 2; i++) {
        if (habits->runs[i].limit_s != limit_s)
            continue;
        before = &habits->runs[i];
        if (alike++ == 0)
            last = before;
    }
    return (int64_t)ceil((double)habits_bound(limit_s) * sqrt(part_used(last) * part_used(before)));
}
