#include "shepherd/steps.h"

#include <inttypes.h>
#include <signal.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/duration.h"
#include "base/text.h"
#include "model/limits.h"
#include "model/step.h"
#include "model/wire.h"
#include "net/haste.h"
#include "net/tether.h"
#include "shepherd/step_start.h"
#include "shepherd/usage.h"

enum {
    LAST_WORDS_MS = 1000, /* from the end of a job's tasks to that of their drover-steps */
    LINGER_MS = 5000,     /* the same, where the job goes on and so can wait longer */
    LONGEST_SWEEP_PAUSE_MS = 1000,
};

struct hosted_step {
    struct hosted_step *next;
    uint32_t id;
    uint32_t tasks;
    pid_t leader; /* 0 once it is reaped */
    int leader_status;
    int tether;
    int64_t began_run_ms; /* these two are of the job's running time */
    int64_t limit_run_ms;
    bool told_to_end;
    bool timed_out;
    int64_t kill_tasks_at_ms;
    int64_t sweep_at_ms;
    int64_t sweep_pause_ms;
};

void steps_free(struct steps *steps)
{
    step_ends_free(&steps->ends);
    free(steps->moved_to);
}

static struct hosted_step *find(const struct steps *steps, uint32_t id)
{
    struct hosted_step *step = steps->running;
    while (step && step->id != id)
        step = step->next;
    return step;
}

static void end_unstarted(struct steps *steps, uint32_t id, const char *explanation)
{
    StepEnded ended = STEP_ENDED__INIT;
    ended.step = id;
    ended.end_ms = clock_wall_ms();
    ended.explanation = (char *)explanation;
    step_ends_add(&steps->ends, &ended);
}

static const char *node_name(const struct steps *steps)
{
    return steps->launch->job->placement->shares[steps->launch->position]->node;
}

enum err_code steps_check_open(const struct steps *steps, struct err *err)
{
    uint64_t job_id = steps->launch->job->id;
    if (steps->stopping)
        return err_set(err, ERR_JOB_ENDED, "job %" PRIu64 " is ending", job_id);
    if (!steps->containment || !steps->timetable->running)
        return err_set(err, ERR_TRY_LATER, "job %" PRIu64 " is %s on %s", job_id,
                       steps->containment ? "suspended" : "still starting", node_name(steps));
    return ERR_NONE;
}

static enum err_code check_may_start(const struct steps *steps, uint32_t id, struct err *err)
{
    const StepEnded *ended = step_ends_find(&steps->ends, id);
    if (ended)
        return err_set(err, ERR_JOB_ENDED, "the step has ended on %s%s%s", node_name(steps),
                       *ended->explanation ? ": " : "", ended->explanation);
    return steps_check_open(steps, err);
}

static enum err_code start(struct steps *steps, const Grant *grant, Step *step, uint32_t share,
                           struct err *err)
{
    TRY(check_may_start(steps, step->id, err));
    struct step_start order = {
        .launch = steps->launch,
        .confinement = steps->moved_to ? steps->moved_to : steps->launch->confinement,
        .node = steps->node,
        .containment = steps->containment,
        .grant = grant,
        .step = step,
        .share = share,
    };
    pid_t leader = 0;
    int tether = -1;
    if (step_start(&order, &leader, &tether, err) != ERR_NONE) {
        if (step->id == APP_STEP)
            return err->code;
        end_unstarted(steps, step->id, err->message);
        return check_may_start(steps, step->id, err);
    }
    int64_t run_ms = timetable_run_ms(steps->timetable, clock_steady_ms());
    int64_t limit_s = step->request ? LESSER(step->request->time_limit_s, DURATION_LONGEST_S) : 0;
    struct hosted_step *hosted = xmalloc(sizeof *hosted);
    *hosted = (struct hosted_step){
        .next = steps->running,
        .id = step->id,
        .tasks = (uint32_t)step->shares[share]->n_ranks,
        .leader = leader,
        .tether = tether,
        .began_run_ms = run_ms,
        .limit_run_ms = limit_s > 0 ? run_ms + limit_s * 1000 : TIMETABLE_NEVER,
        .kill_tasks_at_ms = TIMETABLE_NEVER,
        .sweep_at_ms = TIMETABLE_NEVER,
    };
    steps->running = hosted;
    return ERR_NONE;
}

enum err_code steps_connect(struct steps *steps, const Grant *grant, Step *step, uint32_t share,
                            int connection, struct err *err)
{
    if (!find(steps, step->id))
        TRY(start(steps, grant, step, share, err));
    if (!tether_pass_connection(find(steps, step->id)->tether, connection))
        return err_set(err, ERR_TRY_LATER, "the step's " TETHER_PROGRAM " is not listening");
    return ERR_NONE;
}

void steps_measure(const struct steps *steps, struct arena *arena, NodeReply *reply)
{
    for (const struct hosted_step *step = steps->running; step; step = step->next)
        if (step->id < FIRST_UNLISTED_STEP)
            usage_add(reply, steps->containment, step->id, step->tasks, arena);
}

static void wind_down(struct hosted_step *step, StepEndCause cause, int64_t kill_tasks_at_ms,
                      int64_t linger_ms)
{
    if (!step->told_to_end)
        tether_order_end(step->tether, cause);
    step->told_to_end = true;
    step->limit_run_ms = TIMETABLE_NEVER;
    step->kill_tasks_at_ms = LESSER(step->kill_tasks_at_ms, kill_tasks_at_ms);
    step->sweep_at_ms = LESSER(step->sweep_at_ms, kill_tasks_at_ms + linger_ms);
}

void steps_obey(struct steps *steps, const Orders *orders)
{
    if (orders->confinement) {
        free(steps->moved_to);
        steps->moved_to = wire_clone(orders->confinement);
    }
    for (size_t i = 0; i < orders->n_open_steps; i++)
        step_ends_repeat(&steps->ends, orders->open_steps[i]);
    for (size_t i = 0; i < orders->n_closing_steps; i++) {
        uint32_t id = orders->closing_steps[i];
        struct hosted_step *step = find(steps, id);
        if (step)
            wind_down(step, STEP_END_CAUSE__STEP_CANCELLED, clock_steady_ms(), LINGER_MS);
        else if (step_ends_find(&steps->ends, id))
            step_ends_repeat(&steps->ends, id);
        else
            end_unstarted(steps, id, "");
    }
}

void steps_signal(const struct steps *steps, uint32_t number, const uint32_t *only)
{
    for (const struct hosted_step *step = steps->running; step; step = step->next) {
        if (only ? step->id != *only : step->id >= FIRST_UNLISTED_STEP)
            continue;
        /* A SIGKILL must not depend on the user's drover-step. */
        if (!tether_pass_signal(step->tether, number) || number == SIGKILL)
            containment_signal(steps->containment, step->id, (int)number);
    }
}

StepEndCause steps_end_cause(StopCause stop)
{
    switch (stop) {
    case STOP_CAUSE__FOR_CANCEL:
        return STEP_END_CAUSE__STEP_CANCELLED;
    case STOP_CAUSE__FOR_PREEMPTION:
        return STEP_END_CAUSE__JOB_PREEMPTED;
    case STOP_CAUSE__FOR_REQUEUE:
        return STEP_END_CAUSE__JOB_REQUEUED;
    case STOP_CAUSE__FOR_TIME_LIMIT:
        return STEP_END_CAUSE__STEP_TIMED_OUT;
    case STOP_CAUSE__FOR_END:
        return STEP_END_CAUSE__JOB_OVER;
    default:
        return STEP_END_CAUSE__JOB_LOST_NODE;
    }
}

void steps_stop(struct steps *steps, StepEndCause cause, int64_t kill_at_ms)
{
    steps->stopping = true;
    for (struct hosted_step *step = steps->running; step; step = step->next)
        wind_down(step, cause, kill_at_ms - LAST_WORDS_MS, LAST_WORDS_MS);
}

void steps_reaped(struct steps *steps, pid_t pid, int status)
{
    for (struct hosted_step *step = steps->running; step; step = step->next) {
        if (step->leader == pid) {
            step->leader = 0;
            step->leader_status = status;
        }
        if (!step->leader)
            step->sweep_at_ms = 0;
    }
}

static void take_status(const struct hosted_step *step, Outcome *outcome, struct buf *explanation)
{
    AUTO_ARENA struct arena arena = {0};
    const FromStep *report = tether_read_report(step->tether, &arena);
    if (report) {
        outcome->exit_status = LESSER(report->exit_status, UINT8_MAX);
        outcome->signal = LESSER(report->signal, NSIG - 1);
        text_add_printable(explanation, report->explanation);
    } else if (WIFSIGNALED(step->leader_status)) {
        outcome->signal = (uint32_t)WTERMSIG(step->leader_status);
        if (!step->told_to_end)
            buf_printf(explanation, TETHER_PROGRAM " was killed by signal %u", outcome->signal);
    } else {
        outcome->exit_status = (uint32_t)WEXITSTATUS(step->leader_status);
    }
}

static void finish(struct steps *steps, struct hosted_step *step, int64_t now_ms)
{
    Outcome outcome = OUTCOME__INIT;
    AUTO_BUF struct buf explanation = {0};
    take_status(step, &outcome, &explanation);
    outcome.run_ms = timetable_run_ms(steps->timetable, now_ms) - step->began_run_ms;
    containment_measure(steps->containment, step->id, &outcome);
    if (outcome.out_of_memory) {
        buf_truncate(&explanation, 0);
        containment_explain_memory(steps->containment, step->id, &explanation);
    }
    containment_close_step(steps->containment, step->id);

    StepEnded ended = STEP_ENDED__INIT;
    ended.step = step->id;
    ended.outcome = &outcome;
    ended.end_ms = clock_wall_ms();
    ended.timed_out = step->timed_out;
    ended.explanation = (char *)buf_text(&explanation);
    if (step->id != APP_STEP)
        step_ends_add(&steps->ends, &ended);
    haste_close(&step->tether);
    free(step);
}

static int64_t limit_due_ms(const struct steps *steps, const struct hosted_step *step,
                            int64_t now_ms)
{
    if (step->limit_run_ms == TIMETABLE_NEVER || !steps->timetable->running)
        return TIMETABLE_NEVER;
    return now_ms + step->limit_run_ms - timetable_run_ms(steps->timetable, now_ms);
}

/* False once nothing is left of the step. */
static bool tend(const struct steps *steps, struct hosted_step *step, int64_t now_ms)
{
    if (now_ms >= limit_due_ms(steps, step, now_ms)) {
        step->timed_out = true;
        wind_down(step, STEP_END_CAUSE__STEP_TIMED_OUT, now_ms + (int64_t)KILL_GRACE_S * 1000,
                  LINGER_MS);
        containment_terminate(steps->containment, step->id);
    }
    if (now_ms >= step->kill_tasks_at_ms) {
        step->kill_tasks_at_ms = TIMETABLE_NEVER;
        containment_signal(steps->containment, step->id, SIGKILL);
    }
    if (now_ms < step->sweep_at_ms)
        return true;
    if (!step->leader && containment_is_empty(steps->containment, step->id))
        return false;
    containment_kill(steps->containment, step->id);
    step->sweep_pause_ms = LESSER(step->sweep_pause_ms * 2 + 1, LONGEST_SWEEP_PAUSE_MS);
    step->sweep_at_ms = now_ms + step->sweep_pause_ms;
    return true;
}

int64_t steps_keep_time(struct steps *steps, int64_t now_ms)
{
    int64_t next_ms = TIMETABLE_NEVER;
    for (struct hosted_step **link = &steps->running; *link;) {
        struct hosted_step *step = *link;
        if (!tend(steps, step, now_ms)) {
            *link = step->next;
            finish(steps, step, now_ms);
            continue;
        }
        next_ms = LESSER(next_ms, limit_due_ms(steps, step, now_ms));
        next_ms = LESSER(next_ms, LESSER(step->kill_tasks_at_ms, step->sweep_at_ms));
        link = &step->next;
    }
    return next_ms;
}
