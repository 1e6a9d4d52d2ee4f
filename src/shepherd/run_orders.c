/* How a run obeys the controller's orders. */
#include "base/clock.h"
#include "base/duration.h"
#include "base/log.h"
#include "model/limits.h"
#include "model/wire.h"
#include "shepherd/run_state.h"

enum {
    FOLLOWER_SLACK_S = 2, /* so that a job's first node is the first to reach the time limit */
    REFREEZE_PAUSE_MS = 20,
};

void run_freeze(struct run *run)
{
    containment_freeze(run->containment, PART_WHOLE_JOB, true);
    bool is_partial = containment_is_freezing(run->containment, PART_WHOLE_JOB);
    run->freeze_at_ms = is_partial ? clock_steady_ms() + REFREEZE_PAUSE_MS : TIMETABLE_NEVER;
}

static void set_suspended(struct run *run, bool suspended)
{
    if (run->timetable.running != suspended)
        return;
    timetable_set_running(&run->timetable, !suspended, clock_steady_ms());
    uint32_t notice = run->launch->job->request->batch->suspend_signal;
    run->freeze_at_ms = TIMETABLE_NEVER;
    if (suspended && notice) {
        run_signal(run, notice, SIGNAL_TARGET__EVERY_PROCESS, 0);
        run->freeze_at_ms = clock_steady_ms() + SUSPEND_NOTICE_S * INT64_C(1000);
    } else if (suspended) {
        run_freeze(run);
    } else {
        containment_freeze(run->containment, PART_WHOLE_JOB, false);
    }
}

/* Before its start a job is given its CPUs as if they had come with its launch. */
static void move(struct run *run, const Confinement *confinement)
{
    if (!run->containment) {
        run->moved = *run->launch;
        run->moved.confinement = wire_copy(&run->arena, confinement);
        run->launch = &run->moved;
    } else if (containment_move(run->containment, confinement, &run->failure)) {
        log_job(LOG_LEVEL_ERROR, run_job_id(run), "%s", run->failure.message);
    }
}

static void put_off(struct run *run, const Orders *orders)
{
    run->first_orders.time_limit_s = orders->time_limit_s;
    run->first_orders.suspended = orders->suspended;
    if (orders->stop != STOP_CAUSE__KEEP_RUNNING)
        run->first_orders.stop = orders->stop;
    if (orders->confinement)
        move(run, orders->confinement);
}

static bool would_be_heard(struct run *run, uint32_t number, SignalTarget target)
{
    if (target == SIGNAL_TARGET__STEPS || !run->containment)
        return run->steps.running != NULL;
    uint32_t bit = number < 32 ? UINT32_C(1) << (number - 1) : 0;
    AUTO_PROCESSES struct processes all = containment_list(run->containment, PART_WHOLE_JOB);
    for (size_t i = 0; i < all.count; i++)
        if (!(all.items[i].deaf_to & bit) &&
            (target != SIGNAL_TARGET__SCRIPT || all.items[i].pid == run->script.pid))
            return true;
    return all.count == 0 && run->script.pid; /* which has yet to reach its cgroup */
}

/* The notes come after the signals, which would reach their writers too. */
static void tell_of_preemption(struct run *run, const Orders *orders)
{
    if (!orders->preemption)
        return;
    const Job *job = run->launch->job;
    SignalTarget target = SIGNAL_TARGET__EVERY_PROCESS;
    bool is_warning = warnings_take(&run->warnings, job, orders, &target);
    if (is_warning && orders->preemption->signal) {
        run->warnings.was_heard |= would_be_heard(run, orders->preemption->signal, target);
        run_signal(run, orders->preemption->signal, target, 0);
    }
    if (is_warning && run_has_script(run))
        warnings_note_warning(job, orders->preemption);
    if (run_has_script(run))
        warnings_note_suspension(&run->warnings, job, orders);
}

static void stop(struct run *run, const Orders *orders)
{
    run_stop(run, END_CAUSE__STOPPED, orders->stop, orders->preemption);
    if (orders->at_once)
        run_hurry(run);
    if (orders->stop == STOP_CAUSE__FOR_END && run->phase == ENDING)
        run_wind_down(run, 0, LEFTOVER_GRACE_MS);
}

static void carry_on(struct run *run, const Orders *orders)
{
    int64_t limit_s = orders->time_limit_s;
    if (limit_s >= 0 && run->launch->position > 0)
        limit_s = LESSER(limit_s, DURATION_LONGEST_S) + FOLLOWER_SLACK_S;
    timetable_set_limit(&run->timetable, limit_s, clock_steady_ms());
    if (orders->confinement)
        move(run, orders->confinement);
    if (run->phase == UNSTARTED && !orders->suspended)
        run_start(run);
    else
        set_suspended(run, orders->suspended);
    if (run->phase == WORKING)
        tell_of_preemption(run, orders);
}

void run_obey(struct run *run, const Orders *orders)
{
    steps_obey(&run->steps, orders);
    if (run->phase == WORKING && (orders->stop || orders->superseded))
        run->steps_end_for = steps_end_cause(orders->stop);
    if (run->phase == PREPARING) {
        put_off(run, orders);
        return;
    }
    if (orders->superseded && run->phase != OVER)
        run_kill_superseded(run);
    if (orders->at_once)
        run_hurry(run);
    if (run->phase != UNSTARTED && run->phase != WORKING)
        return;
    if (orders->stop != STOP_CAUSE__KEEP_RUNNING)
        stop(run, orders);
    else
        carry_on(run, orders);
}
