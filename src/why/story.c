#include "why/story.h"

#include <string.h>

#include "base/indexset.h"
#include "base/strlist.h"
#include "dialect/slurm/job_id.h"
#include "dialect/slurm/names.h"
#include "model/job.h"
#include "model/preemption.h"
#include "sheet/message.h"
#include "why/advice.h"
#include "why/obstacles.h"
#include "why/past.h"
#include "why/staging.h"

enum {
    MOST_TASKS_TOLD = 10
};

static void set_text(json_t *object, const char *key, const char *text)
{
    json_object_set_new(object, key, message_text_json(text));
}

static const char *expectation(const struct voice *voice, const Explanation *explanation)
{
    const Prognosis *start = explanation->start;
    switch (start->kind) {
    case PROGNOSIS__KIND__AT_ONCE:
        return "It is about to start.";
    case PROGNOSIS__KIND__AT_TIME:
        return SAY(voice, "It is expected to start at %s, if jobs run to their limits%s.",
                   phrase_instant(voice, start->start_ms),
                   explanation->reserved_ms ? "; room is being kept for it" : "");
    case PROGNOSIS__KIND__AFTER_UNLIMITED:
        return "It has no expected start: it must wait for a job that has no time limit.";
    case PROGNOSIS__KIND__BEYOND_HORIZON:
        if (start->start_ms <= voice->now_ms)
            return "The queue is too long to see when it will start.";
        return SAY(voice,
                   "It is not expected to start before %s; the queue is too long to see "
                   "further.",
                   phrase_instant(voice, start->start_ms));
    default:
        break;
    }
    for (size_t i = 0; i < explanation->n_obstacles; i++)
        if (explanation->obstacles[i]->kind == OBSTACLE__KIND__RESUMING)
            return "It has no expected start until that job has resumed.";
    const Job *job = explanation->job;
    if (job->request->deadline_ms && !job->hold)
        return SAY(voice, "It has no expected start in time to end by its deadline, %s.",
                   phrase_instant(voice, job->request->deadline_ms));
    return "It has no expected start, since time alone is not sure to clear what is in its way.";
}

static bool is_released_by_advice(const Explanation *explanation, const Obstacle *obstacle)
{
    return obstacle->kind == OBSTACLE__KIND__HELD_BY_STAFF && explanation->n_advice > 0;
}

static json_t *notes_on_advice(const struct voice *voice, const Explanation *explanation)
{
    char **notes = NULL;
    size_t count = 0;
    for (size_t i = 0; i < explanation->n_obstacles; i++) {
        char *referral = (char *)obstacle_referral(explanation->obstacles[i]);
        if (referral && !is_released_by_advice(explanation, explanation->obstacles[i]) &&
            !strings_contain(notes, count, referral))
            ARENA_PUSH(voice->arena, notes, count, referral);
    }
    if (!explanation->may_change)
        ARENA_PUSH(voice->arena, notes, count,
                   SAY(voice, "Only its owner, %s, or an administrator or operator can change it.",
                       explanation->job->owner->user_name));
    else if (explanation->cut_short)
        ARENA_PUSH(voice->arena, notes, count, "The queue is too long to try every change.");
    else if (explanation->n_advice == 0 && explanation->start->kind > PROGNOSIS__KIND__AT_ONCE)
        ARENA_PUSH(voice->arena, notes, count,
                   "No one change to its time, size or partition would start it sooner.");
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(list, message_text_json(notes[i]));
    return list;
}

static void tell_wait(const struct voice *voice, json_t *story, const Explanation *explanation)
{
    const Job *job = explanation->job;
    json_t *reasons = json_array();
    for (size_t i = 0; i < explanation->n_obstacles; i++) {
        json_t *reason = message_to_brief_json(explanation->obstacles[i]);
        set_text(reason, "text", obstacle_sentence(voice, job, explanation->obstacles[i]));
        json_array_append_new(reasons, reason);
    }
    json_object_set_new(story, "reasons", reasons);

    json_t *start = message_to_brief_json(explanation->start);
    const char *text = expectation(voice, explanation);
    if (explanation->overdue_ms > voice->now_ms &&
        explanation->start->start_ms > explanation->overdue_ms)
        text = SAY(voice, "%s From %s it is overdue, and goes ahead of jobs that are not.", text,
                   phrase_clock(voice, explanation->overdue_ms));
    set_text(start, "text", text);
    json_object_set_new(story, "start", start);

    json_t *advice = json_array();
    for (size_t i = 0; i < explanation->n_advice; i++)
        json_array_append_new(advice, advice_json(voice, explanation, explanation->advice[i]));
    json_object_set_new(story, "advice", advice);
    json_object_set_new(story, "notes", notes_on_advice(voice, explanation));
}

static const char *waiting(const struct voice *voice, const Job *job)
{
    const Resources *resources = job->request->resources;
    AUTO_BUF struct buf partitions = {0};
    strings_join(&partitions, resources->partitions, resources->n_partitions, " or ");
    int64_t limit_s = job->request->time_limit_s;
    return SAY(voice, "is waiting, and was submitted %s ago. It asks for %s in partition %s, %s",
               phrase_span(voice, voice->now_ms - job->submit_ms), phrase_job_size(voice, job),
               buf_text(&partitions),
               limit_s > 0 ? SAY(voice, "for %s", phrase_span(voice, limit_s * 1000))
                           : "with no time limit");
}

static const char *ending(const struct voice *voice, const Job *job, const char *where)
{
    Placement left = PLACEMENT__INIT;
    for (size_t i = 0; i < job->placement->n_shares; i++)
        if (!job->placement->shares[i]->ended)
            ARENA_PUSH(voice->arena, left.shares, left.n_shares, job->placement->shares[i]);
    AUTO_BUF struct buf nodes = {0};
    placement_format_nodes(&nodes, &left);
    return SAY(voice,
               "is ending as %s %s; its processes are not all gone from %s. If that lasts, an "
               "epilog is slow, or one cannot be killed, as on a hung mount",
               slurm_state_name(job->stopping_as), where, buf_text(&nodes));
}

static const char *active(const struct voice *voice, const Job *job)
{
    AUTO_BUF struct buf nodes = {0};
    placement_format_nodes(&nodes, job->placement);
    const char *where = SAY(voice, "on %s, with %s", buf_text(&nodes), phrase_job_size(voice, job));
    int64_t limit_ms = job->request->time_limit_s * 1000;
    if (job->state == JOB_STATE__COMPLETING)
        return ending(voice, job, where);
    const char *limit = "It has no time limit";
    if (job->state == JOB_STATE__RUNNING) {
        if (limit_ms > 0)
            limit = SAY(voice, "Its time limit falls at %s",
                        phrase_instant(voice, job_expected_end_ms(job, voice->now_ms)));
        return SAY(voice, "has been running since %s %s. %s", phrase_instant(voice, job->start_ms),
                   where, limit);
    }
    if (limit_ms > 0)
        limit = SAY(voice, "It has %s of its time limit left",
                    phrase_span(voice, limit_ms - job_run_ms(job, voice->now_ms)));
    return SAY(voice, "has been suspended since %s %s. %s, and %s",
               phrase_instant(voice, job->suspend_ms), where, limit,
               job->resuming ? "resumes when its CPUs are free"
                             : "only an administrator or operator can resume it");
}

static const char *guest_of(const Job *job)
{
    for (size_t i = 0; job->placement && i < job->placement->n_shares; i++)
        if (job->placement->shares[i]->as_guest)
            return job->placement->shares[i]->condo;
    return NULL;
}

/* A further sentence about a job that has not ended, or nothing. */
static const char *standing(const struct voice *voice, const Job *job)
{
    const Preemption *preemption = job->preemption;
    if (job_state_is_final(job->state))
        return "";
    if (preemption && preemption->carried_out)
        return SAY(voice, " It was preempted: %s.", past_preemption(voice, preemption));
    if (preemption)
        return SAY(voice, " It is to be preempted (%s) at %s: %s.",
                   preempt_mode_name(preemption->mode), phrase_instant(voice, preemption->due_ms),
                   past_preemption(voice, preemption));
    if (job->state == JOB_STATE__PENDING && job->last_preemption)
        return SAY(voice, " It has been preempted %s, and keeps its age; the last time, %s.",
                   phrase_count(voice, job->preemptions, "time"),
                   past_preemption(voice, job->last_preemption));
    if (guest_of(job))
        return SAY(voice, " It is a guest of the condo %s, whose owners may preempt it.",
                   guest_of(job));
    return "";
}

static const char *summary(const struct voice *voice, const Job *job)
{
    const char *rest = staging_out_summary(voice, job);
    if (job->state == JOB_STATE__PENDING)
        rest = waiting(voice, job);
    else if (!rest)
        rest = job_state_is_final(job->state) ? past_cause(voice, job) : active(voice, job);
    const char *name = job->request->name;
    return SAY(voice, "Job %s%s %s.%s", phrase_job_id(voice, job),
               *name ? SAY(voice, " (%s)", name) : "", rest, standing(voice, job));
}

static json_t *headline(const struct voice *voice, const Job *job)
{
    return json_pack("{s:o, s:s, s:o}", "job", message_text_json(phrase_job_id(voice, job)),
                     "state", slurm_state_name(job->state), "text",
                     message_text_json(summary(voice, job)));
}

static bool is_last_attempt(const JobList *history, size_t at)
{
    return at + 1 == history->n_jobs || history->jobs[at + 1]->id != history->jobs[at]->id;
}

static int64_t count_tasks(const Job *job)
{
    AUTO_INDEXSET struct indexset tasks = {0};
    struct err err;
    if (!job->array || indexset_parse(&tasks, job->array->tasks, &err))
        return 1;
    return (int64_t)indexset_count(&tasks);
}

/* How many are in each state, and the first few that went wrong or wait apart from `told`. */
static json_t *tell_array(const struct voice *voice, const JobRef *named, const JobList *history,
                          const Job *told)
{
    json_t *counts = json_object();
    json_t *tasks = json_array();
    for (size_t i = 0; i < history->n_jobs; i++) {
        const Job *job = history->jobs[i];
        if (!is_last_attempt(history, i))
            continue;
        const char *state = slurm_state_name(job->state);
        json_int_t before = json_integer_value(json_object_get(counts, state));
        json_object_set_new(counts, state, json_integer(before + count_tasks(job)));
        bool is_well = job->state == JOB_STATE__COMPLETED || job_state_is_active(job->state);
        if (!is_well && (!told || told->id != job->id) && json_array_size(tasks) < MOST_TASKS_TOLD)
            json_array_append_new(tasks, headline(voice, job));
    }
    AUTO_BUF struct buf text = {0};
    buf_add_text(&text, "The tasks of array ");
    slurm_format_job_ref(&text, named);
    const char *separator = ":";
    for (void *at = json_object_iter(counts); at; at = json_object_iter_next(counts, at)) {
        buf_printf(&text, "%s %" JSON_INTEGER_FORMAT " %s", separator,
                   json_integer_value(json_object_iter_value(at)), json_object_iter_key(at));
        separator = ",";
    }
    buf_add_text(&text, ". Name one task to be told more of it.");
    return json_pack("{s:o, s:o, s:o}", "text", message_text_json(text.data), "counts", counts,
                     "tasks", tasks);
}

json_t *story_new(const JobRef *named, const Explanation *explanation, const JobList *history)
{
    AUTO_ARENA struct arena arena = {0};
    const struct voice *voice = &(struct voice){&arena, explanation->now_ms};
    const Job *last = history->n_jobs > 0 ? history->jobs[history->n_jobs - 1] : NULL;
    bool is_many = last && history->jobs[0]->id != last->id;
    const Job *job = explanation->job;
    if (!job && !is_many)
        job = last;

    json_t *story = job ? headline(voice, job) : json_object();
    if (is_many)
        json_object_set_new(story, "array", tell_array(voice, named, history, job));
    if (explanation->job)
        tell_wait(voice, story, explanation);
    if (job)
        json_object_set_new(story, "timeline", past_timeline(voice, history, job));
    json_t *efficiency =
        job && job_state_is_final(job->state) ? past_efficiency(voice, history, job) : NULL;
    if (efficiency)
        json_object_set_new(story, "efficiency", efficiency);
    return story;
}
