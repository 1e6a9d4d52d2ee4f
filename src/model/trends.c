#include "model/trends.h"

#include <string.h>

#include "model/job.h"
#include "model/tally.h"
#include "model/wire.h"

/* Thousands of years, and so no sum overflows. */
#define LATEST_MS (INT64_C(1) << 48)

enum err_code trends_new(const ReadTrends *asked, int64_t now_ms, struct arena *arena,
                         Trends **trends, struct err *err)
{
    if (asked->steps == 0 || asked->steps > TRENDS_MOST_STEPS)
        return err_set(err, ERR_INVALID, "a period has from 1 to %d steps", TRENDS_MOST_STEPS);
    if (asked->since_ms < 0 || asked->since_ms > LATEST_MS || asked->step_ms <= 0 ||
        asked->step_ms > LATEST_MS)
        return err_set(err, ERR_INVALID, "the period is out of range");
    if (*asked->partition && *asked->condo)
        return err_set(err, ERR_INVALID, "name a partition or a condo, but not both");
    Trends *made = *trends = wire_new(arena, &trends__descriptor);
    made->now_ms = now_ms;
    while (made->n_steps < asked->steps)
        ARENA_PUSH(arena, made->steps, made->n_steps, wire_new(arena, &trend_step__descriptor));
    return ERR_NONE;
}

struct held {
    double cpus;
    double gpus;
    double guest_cpus;
};

static bool find_held(const Placement *placement, const char *condo, struct held *held)
{
    bool found = false;
    for (size_t i = 0; i < placement->n_shares; i++) {
        const Share *share = placement->shares[i];
        if (*condo && strcmp(share->condo, condo) != 0)
            continue;
        found = true;
        held->cpus += share->cpus;
        held->gpus += (double)share->n_gpus;
        held->guest_cpus += share->as_guest ? share->cpus : 0;
    }
    return found;
}

static void add_start(TrendStep *step, const Job *job)
{
    double wait_s = (double)job_waited_ms(job) / 1000;
    step->starts++;
    step->wait_sum_s += wait_s;
    step->longest_wait_s = GREATER(step->longest_wait_s, wait_s);
}

void trends_add(Trends *trends, const ReadTrends *asked, const Job *job)
{
    struct held held = {0};
    if (!job->placement || job->start_ms <= 0 || job->request->errand ||
        (*asked->partition && !job_is_in_partition(job, asked->partition)) ||
        !find_held(job->placement, asked->condo, &held))
        return;
    for (int64_t at = GREATER(job->start_ms - asked->since_ms, 0) / asked->step_ms;
         at < (int64_t)trends->n_steps; at++) {
        int64_t from_ms = asked->since_ms + at * asked->step_ms;
        double seconds =
            tally_seconds_between(job, from_ms, from_ms + asked->step_ms, trends->now_ms);
        if (seconds < 0)
            return;
        TrendStep *step = trends->steps[at];
        step->cpu_s += held.cpus * seconds;
        step->gpu_s += held.gpus * seconds;
        step->guest_cpu_s += held.guest_cpus * seconds;
        if (job->start_ms >= from_ms)
            add_start(step, job);
    }
}
