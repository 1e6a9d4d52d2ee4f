#include "shepherd.h"

#include <signal.h>

#include "model/job.h"
#include "model/limits.h"
#include "model/wire.h"
#include "promises.h"
#include "sites.h"

struct running_step {
    struct shepherd *shepherd;
    uint32_t id;
    StepEnded *ended;
};

struct shepherd {
    AttemptId id;
    struct machine *machine;
    const Job *job;
    int64_t start_ms;
    int64_t work_ms; /* that its script takes; INT64_MAX without one */
    int64_t limit_s;
    int64_t run_ms; /* until `since_ms` */
    int64_t since_ms;
    bool is_suspended;
    StopCause stop;
    struct timer timer;
    struct running_step **steps;
    size_t n_steps;
    Ended *ended;
};

struct shepherd *shepherd_find(const struct machine *machine, const AttemptId *id)
{
    for (guint i = 0; i < machine->spool->len; i++)
        if (attempt_id_equal(machine->spool->pdata[i], id))
            return machine->spool->pdata[i];
    return NULL;
}

bool shepherd_has_run(const struct shepherd *shepherd)
{
    return shepherd && shepherd->start_ms;
}

static void count_time(struct shepherd *shepherd)
{
    if (!shepherd->is_suspended)
        shepherd->run_ms += world.now_ms - shepherd->since_ms;
    shepherd->since_ms = world.now_ms;
}

static void end_as(struct shepherd *shepherd, EndCause cause, uint32_t status, uint32_t signal)
{
    if (shepherd->ended)
        return;
    count_time(shepherd);
    timer_stop(&shepherd->timer);
    Ended *ended = MAKE(Ended, ended, .id = &shepherd->id, .cause = cause,
                        .start_ms = shepherd->start_ms, .end_ms = true_wall_ms());
    ended->explanation = cause < END_CAUSE__UNLAUNCHABLE ? "" : "it went wrong";
    ended->node_fault = !world.is_calm && one_in(100) ? "a hook failed" : "";
    if (cause < END_CAUSE__UNLAUNCHABLE)
        ended->outcome = MAKE(Outcome, outcome, .exit_status = status, .signal = signal,
                              .run_ms = shepherd->run_ms);
    for (size_t i = 0; i < shepherd->n_steps; i++)
        if (shepherd->steps[i]->ended)
            PUSH(ended, steps, shepherd->steps[i]->ended);
    shepherd->ended = ended;
    if (cause == END_CAUSE__EXITED && status == 0)
        promises_note_success(shepherd->job);
    if (shepherd->machine->attempts)
        attempts_ended(shepherd->machine->attempts, ended);
}

static void finish(void *subject)
{
    struct shepherd *shepherd = subject;
    count_time(shepherd);
    if (!shepherd->start_ms) {
        end_as(shepherd, END_CAUSE__NEVER_STARTED, 0, 0);
    } else if (shepherd->stop) {
        end_as(shepherd, END_CAUSE__STOPPED, 0,
               shepherd->stop == STOP_CAUSE__FOR_END ? 0 : SIGTERM);
    } else if (shepherd->work_ms == 0) {
        end_as(shepherd, END_CAUSE__UNLAUNCHABLE, 0, 0);
    } else if (shepherd->run_ms >= shepherd->work_ms) {
        end_as(shepherd, END_CAUSE__EXITED, !world.is_calm && one_in(5) ? roll(1, 3) : 0, 0);
    } else {
        TALLY(ATTEMPTS_TIMED_OUT);
        end_as(shepherd, END_CAUSE__TIMED_OUT, 0, SIGTERM);
    }
}

static void plan(struct shepherd *shepherd)
{
    int64_t limit_ms = shepherd->limit_s == TIME_UNLIMITED ? INT64_MAX : SECONDS(shepherd->limit_s);
    int64_t total_ms = LESSER(shepherd->work_ms, limit_ms);
    bool never = shepherd->is_suspended || total_ms == INT64_MAX;
    timer_set(&shepherd->timer, never ? -1 : GREATER(total_ms - shepherd->run_ms, 0), finish,
              shepherd);
}

static void check_room(const struct machine *machine)
{
    uint64_t cpus = 0;
    uint64_t memory_mib = 0;
    uint64_t gpus = 0;
    for (guint i = 0; i < machine->spool->len; i++) {
        const struct shepherd *shepherd = machine->spool->pdata[i];
        if (shepherd->ended || !shepherd->start_ms)
            continue;
        const Share *share = shepherd->job->placement->shares[shepherd->id.position];
        cpus += shepherd->is_suspended || shepherd->stop ? 0 : share->cpus;
        memory_mib += share->memory_mib;
        for (size_t g = 0; g < share->n_gpus; g++) {
            if (gpus >> share->gpus[g] & 1)
                broken("each GPU has one owner", "on %s two jobs are using GPU %u", machine->name,
                       share->gpus[g]);
            gpus |= UINT64_C(1) << share->gpus[g];
        }
    }
    if (cpus > sites_most_cpus() || memory_mib > sites_most_memory_mib())
        broken("nothing is over-allocated", "on %s jobs are using %u CPUs and %u MiB",
               machine->name, (unsigned)cpus, (unsigned)memory_mib);
}

static int64_t choose_work_ms(const Launch *launch)
{
    if (!job_has_script_at(launch->job, launch->position))
        return INT64_MAX;
    if (!world.is_calm && one_in(40))
        return 0;
    return roll(1, world.is_calm || launch->job->request->errand || one_in(3)
                       ? 10000
                       : ANY(int, 60000, 120000, 400000));
}

enum err_code shepherd_start(struct machine *machine, const Launch *launch, struct err *err)
{
    bool fails = !world.is_calm && one_in(25);
    if (fails)
        TALLY(FAILED_LAUNCHES);
    if (fails && one_in(2))
        return err_set(err, ERR_DISK_FULL, "the spool is full");
    struct shepherd *shepherd = arena_alloc(&world.arena, sizeof *shepherd);
    *shepherd = (struct shepherd){attempt_id_of_launch(launch), machine,
                                  wire_copy(&world.arena, launch->job)};
    g_ptr_array_add(machine->spool, shepherd);
    if (fails) {
        timer_set(&shepherd->timer, roll(0, 5000), finish, shepherd);
        return ERR_NONE;
    }
    shepherd->start_ms = true_wall_ms();
    shepherd->since_ms = world.now_ms;
    shepherd->work_ms = choose_work_ms(launch);
    shepherd->limit_s = launch->job->request->time_limit_s;
    shepherd->is_suspended = launch->job->state == JOB_STATE__SUSPENDED;
    promises_note_start(launch);
    check_room(machine);
    plan(shepherd);
    return ERR_NONE;
}

static struct running_step *find_step(const struct shepherd *shepherd, uint32_t id)
{
    for (size_t i = 0; i < shepherd->n_steps; i++)
        if (shepherd->steps[i]->id == id)
            return shepherd->steps[i];
    return NULL;
}

static struct running_step *add_step(struct shepherd *shepherd, uint32_t id)
{
    struct running_step step = {shepherd, id};
    PUSH(shepherd, steps, arena_copy(&world.arena, &step, sizeof step));
    return shepherd->steps[shepherd->n_steps - 1];
}

static void report_step(const struct running_step *step)
{
    StepReport *report =
        MAKE(StepReport, step_report, .id = &step->shepherd->id, .ended = step->ended);
    machine_tell(step->shepherd->machine,
                 (FromAgent){.body_case = FROM_AGENT__BODY_STEP, .step = report});
}

static void end_step(struct running_step *step, Outcome *outcome)
{
    if (!step->ended)
        step->ended = MAKE(StepEnded, step_ended, .step = step->id, .outcome = outcome,
                           .end_ms = true_wall_ms(), .explanation = "");
    report_step(step);
}

static void finish_step(void *subject)
{
    struct running_step *step = subject;
    if (!step->ended && !step->shepherd->ended)
        end_step(step, MAKE(Outcome, outcome, .exit_status = one_in(5), .user_cpu_us = 1000));
}

void shepherd_start_step(struct shepherd *shepherd, uint32_t step, int64_t length_ms)
{
    if (!shepherd_has_run(shepherd) || shepherd->ended || find_step(shepherd, step))
        return;
    TALLY(STEPS);
    after(length_ms, finish_step, add_step(shepherd, step));
}

static void obey_on_steps(struct shepherd *shepherd, const Orders *orders)
{
    for (size_t i = 0; i < orders->n_open_steps; i++) {
        const struct running_step *step = find_step(shepherd, orders->open_steps[i]);
        if (step && step->ended)
            report_step(step);
    }
    for (size_t i = 0; i < orders->n_closing_steps; i++) {
        struct running_step *step = find_step(shepherd, orders->closing_steps[i]);
        end_step(step ? step : add_step(shepherd, orders->closing_steps[i]),
                 step ? MAKE(Outcome, outcome, .signal = SIGKILL) : NULL);
    }
}

void shepherd_obey(struct shepherd *shepherd, const Orders *orders)
{
    if (!shepherd->start_ms)
        return;
    obey_on_steps(shepherd, orders);
    if (shepherd->stop)
        return;
    count_time(shepherd);
    shepherd->stop = orders->stop;
    if (orders->stop) {
        tallies[TALLY_ATTEMPTS_SUPERSEDED] += orders->superseded;
        tallies[TALLY_ATTEMPTS_PREEMPTED] += orders->stop == STOP_CAUSE__FOR_PREEMPTION;
        bool lingers = !orders->at_once && !orders->superseded && one_in(4);
        timer_set(&shepherd->timer, roll(0, lingers ? KILL_GRACE_S * 1000 : 300), finish, shepherd);
        return;
    }
    tallies[TALLY_ATTEMPTS_SUSPENDED] += orders->suspended && !shepherd->is_suspended;
    shepherd->is_suspended = orders->suspended;
    shepherd->limit_s = orders->time_limit_s;
    plan(shepherd);
}

void shepherd_adopt(struct shepherd *shepherd)
{
    attempts_found(shepherd->machine->attempts, &shepherd->id);
    if (shepherd->ended)
        attempts_ended(shepherd->machine->attempts, shepherd->ended);
}

void shepherd_kill(struct shepherd *shepherd)
{
    end_as(shepherd, END_CAUSE__LOST, 0, 0);
}
