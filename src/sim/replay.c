#include "sim/replay.h"

#include "base/time_units.h"
#include "model/job.h"
#include "model/preemption.h"
#include "sim/agent.h"
#include "sim/progress.h"
#include "sim/submitter.h"

enum {
    INSTANTS_BETWEEN_COMMITS = 256,
    /* A repeating reservation wakes the core for ever, even if what waits can never start. */
    LONGEST_STANDSTILL_S = 800 * 24 * 3600,
};

struct run {
    struct replay *replay;
    struct core *core;
    struct pretend_agent *agent;
    struct submitter *submitter;
    int64_t now_ms;
    int64_t last_event_ms; /* when a job last came or ended */
    size_t arrived;
    size_t settled; /* refused, or ended at least once */
    GArray *by_id;  /* positions in the trace; the core's ids count from 1 */
};

static size_t position_of(const struct run *run, uint64_t id)
{
    return g_array_index(run->by_id, uint32_t, id - 1);
}

static int64_t trace_now_s(const struct run *run)
{
    return run->now_ms / 1000 - run->replay->trace->epoch_s;
}

static void to_agent(void *context, UNUSED peer_id peer, const ToAgent *message)
{
    struct run *run = context;
    if (message->body_case == TO_AGENT__BODY_ORDERS)
        pretend_agent_obey(run->agent, message->orders, run->now_ms);
    if (message->body_case != TO_AGENT__BODY_LAUNCH || message->launch->position > 0)
        return;
    const Job *job = message->launch->job;
    size_t position = position_of(run, job->id);
    struct fate *fate = &run->replay->fates[position];
    fate->start_s = trace_now_s(run);
    fate->cpus = (uint32_t)job_size(job).cpus;
    pretend_agent_launch(run->agent, job, run->replay->trace->jobs[position].run_s, run->now_ms);
}

static void attempt_ended(void *context, const Job *job)
{
    struct run *run = context;
    run->last_event_ms = run->now_ms;
    if (run->replay->machine->site->condo_count > 0)
        condo_tally_add(&run->replay->tally, job);
    if (job->stopping_as == JOB_STATE__REQUEUED)
        return;
    struct fate *fate = &run->replay->fates[position_of(run, job->id)];
    run->settled += !fate->ran;
    fate->ran = true;
    fate->end_s = trace_now_s(run);
    fate->run_s = job_run_ms(job, run->now_ms) / 1000;
    fate->is_lost = preemption_loses_work(job->preemption);
}

static const char *describe_refusal(enum err_code code)
{
    switch (code) {
    case ERR_CANNOT_FIT:
    case ERR_NO_SUCH_GRES:
        return "too large for the site's nodes";
    case ERR_TIME_LIMIT:
        return "a time limit that the site does not allow";
    default:
        return "refused by the site's accounts or limits";
    }
}

/* 0 if all have come. */
static int64_t next_arrival_ms(const struct run *run)
{
    const struct trace *trace = run->replay->trace;
    if (run->arrived == trace->count)
        return 0;
    return (trace->epoch_s + trace->jobs[run->arrived].submit_s) * 1000;
}

static void arrive(struct run *run)
{
    while (next_arrival_ms(run) == run->now_ms) {
        uint32_t position = (uint32_t)run->arrived++;
        const struct trace_job *job = &run->replay->trace->jobs[position];
        uint64_t id = 0;
        struct err err;
        run->last_event_ms = run->now_ms;
        if (submitter_submit(run->submitter, job, &id, &err)) {
            skips_add(&run->replay->skips, describe_refusal(err.code), "job %s: %s", job->id,
                      err.message);
            run->settled++;
        } else {
            g_array_set_size(run->by_id, (guint)id);
            g_array_index(run->by_id, uint32_t, id - 1) = position;
        }
    }
}

/* 0 if nothing more will happen. Like a log's, the clock moves in whole seconds. */
static int64_t next_instant_ms(const struct run *run)
{
    int64_t event_ms = sooner_ms(next_arrival_ms(run), pretend_agent_next_ms(run->agent));
    int64_t wake_ms = core_next_wake_ms(run->core);
    if (wake_ms)
        wake_ms = GREATER((wake_ms + 999) / 1000 * 1000, run->now_ms + 1000);
    if (!event_ms && wake_ms > run->last_event_ms + LONGEST_STANDSTILL_S * INT64_C(1000))
        return 0;
    return sooner_ms(event_ms, wake_ms);
}

static void drop_changes(struct core *core)
{
    struct changes changes;
    core_take_changes(core, &changes);
    changes_free(&changes);
}

/* A job that is told to stop does so in the same instant. */
static void work(struct run *run)
{
    for (bool is_due = true; is_due;) {
        while (core_work(run->core))
            continue;
        is_due = pretend_agent_next_ms(run->agent) == run->now_ms;
        pretend_agent_report(run->agent, run->core, run->now_ms);
    }
}

static enum err_code play(struct run *run, struct err *err)
{
    run->now_ms = next_arrival_ms(run);
    core_set_time(run->core, run->now_ms);
    core_finish_loading(run->core, 1);
    TRY(pretend_agent_join(run->core, err));
    struct progress progress = progress_begin("Replaying");
    for (size_t instants = 1; run->now_ms; instants++) {
        core_set_time(run->core, run->now_ms);
        pretend_agent_report(run->agent, run->core, run->now_ms);
        arrive(run);
        work(run);
        if (instants % INSTANTS_BETWEEN_COMMITS == 0)
            drop_changes(run->core);
        progress_update(&progress, run->settled, run->replay->trace->count);
        run->now_ms = next_instant_ms(run);
    }
    progress_end(&progress);
    return ERR_NONE;
}

static void count_stranded(const struct run *run)
{
    for (guint id = 1; id <= run->by_id->len; id++) {
        size_t position = position_of(run, id);
        if (!run->replay->fates[position].ran)
            skips_add(&run->replay->skips,
                      "accepted, but a limit or reservation never let it start", "job %s",
                      run->replay->trace->jobs[position].id);
    }
}

enum err_code replay_run(struct replay *replay, const struct trace *trace,
                         const struct machine *machine, struct err *err)
{
    *replay = (struct replay){trace, machine, xcalloc(trace->count, sizeof *replay->fates)};
    static const int64_t all_time_ms[] = {0, INT64_MAX};
    replay->tally = (struct condo_tally){all_time_ms, 1};
    skips_copy(&replay->skips, &trace->skips);
    struct run run = {
        .replay = replay,
        .agent = pretend_agent_new(),
        .by_id = g_array_new(false, true, sizeof(uint32_t)),
    };
    run.core = core_new(machine->site, (struct core_sink){.to_agent = to_agent,
                                                          .context = &run,
                                                          .stores_no_jobs = true,
                                                          .attempt_ended = attempt_ended});
    run.submitter = submitter_new(run.core, machine);
    enum err_code code = play(&run, err);
    count_stranded(&run);
    submitter_free(run.submitter);
    core_free(run.core);
    pretend_agent_free(run.agent);
    g_array_unref(run.by_id);
    return code;
}

void replay_free(struct replay *replay)
{
    free(replay->fates);
    skips_free(&replay->skips);
    condo_tally_clear(&replay->tally);
    *replay = (struct replay){0};
}
