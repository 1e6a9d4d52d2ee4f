#include "why/past.h"

#include <inttypes.h>
#include <string.h>

#include "base/duration.h"
#include "base/size.h"
#include "model/efficiency.h"
#include "model/job.h"
#include "model/preemption.h"
#include "sheet/message.h"

enum {
    SHELL_SIGNAL_BASE = 128,
    SHORTEST_JUDGED_MS = 60000, /* a shorter run is mostly starting up */
    LEAST_WASTE_MIB = 1024,
    LEAST_WASTE_S = 1800,
    MEMORY_STEP_MIB = 256,
    TIME_STEP_S = 300,
};

/* A job asked for far more than it used if it used less than this part. */
#define WASTEFUL 0.25

/* What a suggestion leaves above what was used. */
#define HEADROOM 1.5

static const char *signal_name(const struct voice *voice, uint32_t signal)
{
    const char *name = sigabbrev_np((int)signal);
    return name ? SAY(voice, "SIG%s (%s)", name, strsignal((int)signal))
                : SAY(voice, "signal %u", signal);
}

static const char *failure(const struct voice *voice, const Job *job)
{
    const Outcome *outcome = job->outcome;
    if (job->reason == REASON__STAGE_IN_FAILED)
        return "never started, since its files could not be staged in";
    if (!outcome)
        return "could not be launched";
    if (outcome->signal)
        return SAY(voice, "was killed by %s", signal_name(voice, outcome->signal));
    uint32_t status = outcome->exit_status;
    const char *text = SAY(voice, "exited with status %u", status);
    if (status == 126 || status == 127)
        return SAY(voice, "%s, which a shell gives when a command %s", text,
                   status == 127 ? "is not found" : "cannot be run");
    if (status > SHELL_SIGNAL_BASE && sigabbrev_np((int)status - SHELL_SIGNAL_BASE))
        return SAY(voice, "%s, which a shell gives when a command is killed by %s", text,
                   signal_name(voice, status - SHELL_SIGNAL_BASE));
    return text;
}

static const char *cancellation(const struct voice *voice, const Job *job)
{
    if (job->reason == REASON__DEPENDENCY_FAILED)
        return "was cancelled, as it had asked, since a dependency could never be met";
    const char *when = job->start_ms ? "" : " before it started";
    if (!job->cancelled_by_user)
        return SAY(voice, "was cancelled%s", when);
    return SAY(voice, "was cancelled by %s%s", phrase_user(voice, job->cancelled_by_uid), when);
}

static const char *out_of_memory(const struct voice *voice, const Job *job)
{
    if (*job->explanation)
        return "ran out of memory"; /* its node has given the numbers */
    struct efficiency used = efficiency_of(job, NULL, 0, voice->now_ms);
    const char *limit = phrase_size(voice, (int64_t)used.node_memory_mib);
    if (!used.peak_memory_kib)
        return SAY(voice, "ran out of memory, with a limit of %s a node", limit);
    return SAY(voice, "ran out of memory, with a peak of %s and a limit of %s a node",
               phrase_size(voice, (int64_t)(used.peak_memory_kib + 1023) / 1024), limit);
}

static const char *bare_cause(const struct voice *voice, const Job *job)
{
    switch (job->state) {
    case JOB_STATE__COMPLETED:
        return "succeeded, with exit status 0";
    case JOB_STATE__FAILED:
        return failure(voice, job);
    case JOB_STATE__CANCELLED:
        return cancellation(voice, job);
    case JOB_STATE__TIMEOUT:
        return SAY(voice, "reached its time limit of %s",
                   phrase_span(voice, job->request->time_limit_s * 1000));
    case JOB_STATE__NODE_FAIL:
        return "lost a node";
    case JOB_STATE__DEADLINE:
        return SAY(voice, "could no longer end by its deadline, %s, and was never started",
                   phrase_clock(voice, job->request->deadline_ms));
    case JOB_STATE__REQUEUED:
        return *job->explanation ? "was stopped" : "was stopped by a command to requeue it";
    case JOB_STATE__PREEMPTED:
        return "was preempted, and not charged for the work that it lost";
    case JOB_STATE__OUT_OF_MEMORY:
        return out_of_memory(voice, job);
    default:
        return "ended";
    }
}

const char *past_cause(const struct voice *voice, const Job *attempt)
{
    const char *cause = bare_cause(voice, attempt);
    /* What a job that never started was told while it waited is not why it ended. */
    bool is_stale = attempt->cancelled_by_user && !attempt->start_ms;
    if (!*attempt->explanation || is_stale || attempt->state == JOB_STATE__DEADLINE)
        return cause;
    return SAY(voice, "%s: %s", cause, attempt->explanation);
}

const char *past_preemption(const struct voice *voice, const Preemption *preemption)
{
    AUTO_BUF struct buf cause = {0};
    preemption_add_cause(&cause, preemption);
    return arena_strdup(voice->arena, cause.data);
}

static void add_event(json_t *timeline, const Job *job, int64_t at_ms, const char *event,
                      const char *text)
{
    if (at_ms)
        json_array_append_new(
            timeline, json_pack("{s:I, s:s, s:i, s:o}", "at_ms", (json_int_t)at_ms, "event", event,
                                "attempt", (int)job->attempt, "text", message_text_json(text)));
}

static void add_attempt(const struct voice *voice, json_t *timeline, const Job *job, bool is_last)
{
    /* A preempted job keeps the time from its earlier attempt. */
    bool is_inherited = job->attempt > 0 && job->last_preemption &&
                        job->eligible_ms <= job->last_preemption->notice_ms &&
                        preemption_loses_work(job->last_preemption);
    if (!is_inherited)
        add_event(timeline, job, job->eligible_ms, "eligible", "free to start");
    if (job->placement) {
        AUTO_BUF struct buf nodes = {0};
        placement_format_nodes(&nodes, job->placement);
        add_event(timeline, job, job->start_ms, "started",
                  SAY(voice, "started on %s, after waiting %s", buf_text(&nodes),
                      phrase_span(voice, job->eligible_ms ? job->start_ms - job->eligible_ms : 0)));
    }
    const Preemption *last = job->last_preemption;
    if (last && last->mode == PREEMPT_MODE__PREEMPT_SUSPEND && job->start_ms &&
        last->due_ms >= job->start_ms)
        add_event(timeline, job, last->due_ms, "preempted",
                  SAY(voice, "suspended for a time: %s", past_preemption(voice, last)));
    if (job->preemption && job->preemption->due_ms > job->preemption->notice_ms)
        add_event(timeline, job, job->preemption->notice_ms, "warned", "warned of its preemption");
    add_event(timeline, job, job->suspend_ms, "suspended", "suspended");
    if (!job_state_is_final(job->state))
        return;
    const char *run = "";
    if (job->start_ms)
        run = SAY(voice, " after running %s", phrase_span(voice, job_run_ms(job, voice->now_ms)));
    if (job->suspended_for_ms)
        run = SAY(voice, "%s, and %s suspended", run, phrase_span(voice, job->suspended_for_ms));
    if (is_last)
        add_event(timeline, job, job->end_ms, "ended", SAY(voice, "ended%s", run));
    else
        add_event(timeline, job, job->end_ms, "requeued",
                  SAY(voice, "requeued%s; it %s", run, past_cause(voice, job)));
}

json_t *past_timeline(const struct voice *voice, const JobList *history, const Job *job)
{
    json_t *timeline = json_array();
    Job first = *job;
    first.attempt = 0;
    add_event(timeline, &first, job->submit_ms, "submitted",
              SAY(voice, "submitted by %s", job->owner->user_name));
    for (size_t i = 0; i < history->n_jobs; i++)
        if (history->jobs[i]->id == job->id && history->jobs[i]->attempt < job->attempt)
            add_attempt(voice, timeline, history->jobs[i], false);
    add_attempt(voice, timeline, job, true);
    return timeline;
}

static int64_t with_headroom(double used, int64_t step)
{
    return ((int64_t)(used * HEADROOM) / step + 1) * step;
}

static void suggest(json_t *suggestions, const char *text)
{
    json_array_append_new(suggestions, message_text_json(text));
}

/* Only a run that got to its end shows what the work needs. */
static json_t *find_suggestions(const struct voice *voice, const Job *job,
                                const struct efficiency *used)
{
    json_t *suggestions = json_array();
    if (job->state == JOB_STATE__OUT_OF_MEMORY)
        suggest(suggestions, "Ask for more memory next time, with --mem.");
    if (job->state == JOB_STATE__TIMEOUT)
        suggest(suggestions, "Ask for more time next time, with --time.");
    if (job->state != JOB_STATE__COMPLETED)
        return suggestions;

    double cpus = efficiency_of_cpus(used);
    if (used->run_ms >= SHORTEST_JUDGED_MS && used->cpus > 1 && cpus >= 0 && cpus < WASTEFUL)
        suggest(suggestions,
                SAY(voice, "It kept %.1f of its %" PRIu64 " CPUs busy on average: try %" PRId64 ".",
                    cpus * (double)used->cpus, used->cpus,
                    with_headroom(cpus * (double)used->cpus, 1)));

    double memory = efficiency_of_memory(used);
    int64_t mib = with_headroom((double)used->peak_memory_kib / 1024, MEMORY_STEP_MIB);
    if (used->peak_memory_kib && memory >= 0 && memory < WASTEFUL &&
        (int64_t)used->node_memory_mib - mib >= LEAST_WASTE_MIB) {
        AUTO_BUF struct buf size = {0};
        size_format(&size, (uint64_t)mib);
        suggest(suggestions,
                SAY(voice, "It had far more memory than it used: try --mem=%s.", size.data));
    }

    int64_t limit_s = job->request->time_limit_s;
    double run_s = (double)used->run_ms / 1000;
    int64_t enough_s = with_headroom(run_s, TIME_STEP_S);
    if (limit_s - enough_s >= LEAST_WASTE_S && run_s < (double)limit_s * WASTEFUL) {
        AUTO_BUF struct buf time = {0};
        duration_format_full(&time, enough_s);
        suggest(suggestions,
                SAY(voice,
                    "It had far more time than it used, and a shorter job fits into more "
                    "gaps: try --time=%s.",
                    time.data));
    }
    return suggestions;
}

static json_t *part_json(double part)
{
    return part < 0 ? json_null() : json_real(part);
}

json_t *past_efficiency(const struct voice *voice, const JobList *history, const Job *job)
{
    struct efficiency used = efficiency_of(job, history->steps, history->n_steps, voice->now_ms);
    if (!used.measured)
        return NULL;
    int64_t limit_ms = job->request->time_limit_s * 1000;
    double cpus = efficiency_of_cpus(&used);
    const char *text =
        SAY(voice, "It ran for %s%s, used %.0f%% of its %s, and at its peak %s of its %s a node.",
            phrase_span(voice, used.run_ms),
            limit_ms > 0 ? SAY(voice, " of its %s", phrase_span(voice, limit_ms)) : "",
            GREATER(cpus, 0) * 100, phrase_count(voice, (int64_t)used.cpus, "CPU"),
            phrase_size(voice, (int64_t)(used.peak_memory_kib + 1023) / 1024),
            phrase_size(voice, (int64_t)used.node_memory_mib));
    return json_pack("{s:o, s:o, s:o, s:o, s:I, s:I, s:I, s:o}", "text", message_text_json(text),
                     "cpus", part_json(cpus), "memory", part_json(efficiency_of_memory(&used)),
                     "time", part_json(limit_ms > 0 ? (double)used.run_ms / (double)limit_ms : -1),
                     "run_ms", (json_int_t)used.run_ms, "cpu_us", (json_int_t)used.cpu_us,
                     "peak_memory_kib", (json_int_t)used.peak_memory_kib, "suggestions",
                     find_suggestions(voice, job, &used));
}
