#include "shepherd/timetable.h"

#include "base/duration.h"
#include "base/macros.h"

/* A warning that would be due from the outset waits this long, so that the script can trap it. */
enum {
    SETTLING_MS = 5000
};

int64_t timetable_run_ms(const struct timetable *timetable, int64_t now_ms)
{
    return timetable->before_ms + (timetable->running ? now_ms - timetable->since_ms : 0);
}

void timetable_set_running(struct timetable *timetable, bool running, int64_t now_ms)
{
    timetable->before_ms = timetable_run_ms(timetable, now_ms);
    timetable->since_ms = now_ms;
    timetable->running = running;
}

static int64_t run_before_warning_ms(const struct timetable *timetable)
{
    int64_t run_ms = timetable->limit_ms - timetable->warning_lead_ms;
    return run_ms > 0 ? run_ms : LESSER(SETTLING_MS, timetable->limit_ms / 2);
}

void timetable_set_limit(struct timetable *timetable, int64_t limit_s, int64_t now_ms)
{
    timetable->limit_ms = limit_s < 0 ? -1 : LESSER(limit_s, DURATION_LONGEST_S) * 1000;
    if (limit_s < 0 || run_before_warning_ms(timetable) > timetable_run_ms(timetable, now_ms))
        timetable->warned = false;
}

static int64_t when_run_reaches(const struct timetable *timetable, int64_t run_ms)
{
    if (!timetable->running || timetable->limit_ms < 0)
        return TIMETABLE_NEVER;
    return timetable->since_ms + run_ms - timetable->before_ms;
}

int64_t timetable_limit_due_ms(const struct timetable *timetable)
{
    return when_run_reaches(timetable, timetable->limit_ms);
}

int64_t timetable_warning_due_ms(const struct timetable *timetable)
{
    if (!timetable->has_warning || timetable->warned)
        return TIMETABLE_NEVER;
    return when_run_reaches(timetable, run_before_warning_ms(timetable));
}
