#include "why/obstacles.h"

#include <inttypes.h>
#include <string.h>

#include "dialect/slurm/names.h"
#include "model/filesystem.h"
#include "model/job.h"
#include "why/staging.h"

typedef const char *sentence_fn(const struct voice *voice, const Job *job, const Obstacle *it);

/* What it is made of, as in "6 CPUs", "2G of memory" or "1.5 CPU-hours". */
static const char *amount(const struct voice *voice, const Obstacle *it, int64_t count)
{
    static const char *const nouns[] = {
        [OBSTACLE__MEASURE__NO_MEASURE] = "licence", [OBSTACLE__MEASURE__JOBS] = "job",
        [OBSTACLE__MEASURE__CPUS] = "CPU",           [OBSTACLE__MEASURE__NODES] = "node",
        [OBSTACLE__MEASURE__MEMORY_MIB] = "MiB",     [OBSTACLE__MEASURE__GPUS] = "GPU",
    };
    const char *noun = (size_t)it->measure < COUNT_OF(nouns) ? nouns[it->measure] : "unit";
    if (it->times_seconds && it->kind == OBSTACLE__KIND__BUDGET)
        return SAY(voice, "%.1f %s-hours", (double)count / 3600, noun);
    if (it->times_seconds)
        return phrase_count(voice, (count + 59) / 60, SAY(voice, "%s-minute", noun));
    if (it->measure == OBSTACLE__MEASURE__MEMORY_MIB || it->measure == OBSTACLE__MEASURE__TMP_MIB)
        return SAY(voice, "%s of %s", phrase_size(voice, count),
                   it->measure == OBSTACLE__MEASURE__TMP_MIB ? "temporary space" : "memory");
    return phrase_count(voice, count, noun);
}

/* The same without its noun, for a plain amount. */
static const char *figure(const struct voice *voice, const Obstacle *it, int64_t count)
{
    if (it->measure == OBSTACLE__MEASURE__MEMORY_MIB || it->measure == OBSTACLE__MEASURE__TMP_MIB)
        return phrase_size(voice, count);
    return SAY(voice, "%" PRId64, count);
}

/* The words and the instant, if there is one. */
static const char *when(const struct voice *voice, const char *words, int64_t instant_ms)
{
    return instant_ms ? SAY(voice, "%s %s", words, phrase_instant(voice, instant_ms)) : "";
}

static const char *other_job(const struct voice *voice, const Obstacle *it)
{
    if (!it->job)
        return "another job";
    return *it->job->user ? SAY(voice, "job %s of %s", it->job->id, it->job->user)
                          : SAY(voice, "job %s", it->job->id);
}

static const char *doing(const struct voice *voice, const OtherJob *other)
{
    if (!other || other->forgotten)
        return "it ended long ago";
    if (other->is_array)
        return SAY(voice, "of its tasks %" PRIu64 " wait, %" PRIu64 " run and %" PRIu64 " failed",
                   other->tasks_waiting, other->tasks_running, other->tasks_failed);
    switch (other->state) {
    case JOB_STATE__PENDING:
        return SAY(voice, "it is %s itself (see 'drover why %s')", other->held ? "held" : "waiting",
                   other->id);
    case JOB_STATE__RUNNING:
        return other->end_ms ? when(voice, "it is running, and reaches its limit at", other->end_ms)
                             : "it is running, with no time limit";
    case JOB_STATE__SUSPENDED:
        return "it is suspended";
    case JOB_STATE__COMPLETING:
        return "it is ending";
    default:
        return SAY(voice, "it ended as %s%s%s", slurm_state_name(other->state),
                   other->exit_status ? SAY(voice, ", with status %u,", other->exit_status) : "",
                   when(voice, " at", other->end_ms));
    }
}

static const char *held(const struct voice *voice, const Job *job, const Obstacle *it)
{
    if (it->kind == OBSTACLE__KIND__HELD_BY_STAFF)
        return SAY(voice, "It was held by %s, and only an administrator or operator can release it",
                   phrase_user(voice, it->uid));
    if (job->in_error)
        return SAY(voice, "It is in an error state, which a release clears: %s", job->explanation);
    if (strcmp(job->explanation, JOB_HELD_BY_RESTORE) == 0)
        return "It is held, because " JOB_HELD_BY_RESTORE;
    if (it->uid == job->owner->uid)
        return SAY(voice, "It was held by its owner, %s", job->owner->user_name);
    return SAY(voice, "It was held by %s, and its owner can release it",
               phrase_user(voice, it->uid));
}

static const char *dependency(const struct voice *voice, const Job *job, const Obstacle *it)
{
    static const char *const events[] = {
        [DEPENDENCY_KIND__AFTER_END] = "to end",
        [DEPENDENCY_KIND__AFTER_START] = "to start",
        [DEPENDENCY_KIND__AFTER_SUCCESS] = "to succeed",
        [DEPENDENCY_KIND__AFTER_FAILURE] = "to fail",
        [DEPENDENCY_KIND__AFTER_SAME_TASK] = "to succeed in the same task",
        [DEPENDENCY_KIND__SINGLETON] = "to end, which has the same name and owner",
    };
    const Dependency *term = it->dependency;
    if (!term || (size_t)term->kind >= COUNT_OF(events))
        return "It waits for another job";
    if (it->until_ms)
        return SAY(voice, "It waits for %s after the start of %s,%s",
                   phrase_span(voice, term->delay_s * INT64_C(1000)), other_job(voice, it),
                   when(voice, " until", it->until_ms));
    const Dependencies *all = job->dependencies;
    return SAY(voice, "It waits for %s %s%s: %s%s", other_job(voice, it), events[term->kind],
               it->kind == OBSTACLE__KIND__DEPENDENCY_FAILED ? ", which can never be" : "",
               doing(voice, it->job),
               all && all->any && all->n_terms > 1 ? "; any one of its dependencies will do" : "");
}

static const char *begin_time(const struct voice *voice, UNUSED const Job *job, const Obstacle *it)
{
    return when(voice, "It was asked not to begin before", it->until_ms);
}

static const char *requeue_pause(const struct voice *voice, UNUSED const Job *job,
                                 const Obstacle *it)
{
    return SAY(voice, "It was put back in the queue%s, and pauses%s",
               *it->detail ? SAY(voice, " (%s)", it->detail) : "",
               when(voice, " until", it->until_ms));
}

static const char *throttle(const struct voice *voice, UNUSED const Job *job, const Obstacle *it)
{
    return SAY(voice, "Its array may run %s at once, and has %" PRId64 " running or next in line",
               phrase_count(voice, it->total, "task"), it->used);
}

static const char *earlier_tasks(const struct voice *voice, UNUSED const Job *job,
                                 const Obstacle *it)
{
    return SAY(voice, "It comes after %s of its array; the starts below are those of the next one",
               phrase_count(voice, it->needed, "waiting task"));
}

static const char *staging_in(const struct voice *voice, const Job *job, UNUSED const Obstacle *it)
{
    return staging_in_sentence(voice, job);
}

static const char *unfit(const struct voice *voice, UNUSED const Job *job, const Obstacle *it)
{
    return SAY(voice, "Things have changed since it was submitted, and it would now be refused: %s",
               it->detail);
}

static const char *store_alarm(const struct voice *voice, UNUSED const Job *job, const Obstacle *it)
{
    return SAY(voice, "No job can start, since the controller could not record it: %s", it->detail);
}

/* "user ada in account physics". */
static const char *holder(const struct voice *voice, const Obstacle *it)
{
    const char *const parts[][2] = {{"user", it->user},
                                    {"account", it->account},
                                    {"QOS", it->qos},
                                    {"partition", it->partition}};
    const char *text = "";
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (*parts[i][1])
            text = SAY(voice, "%s%s%s %s", text, *text ? " in " : "", parts[i][0], parts[i][1]);
    return *text ? text : "the site";
}

static const char *limit(const struct voice *voice, UNUSED const Job *job, const Obstacle *it)
{
    if (it->each_job)
        return SAY(voice, "The limit for %s is %s a job, and it needs %s", holder(voice, it),
                   amount(voice, it, it->total), amount(voice, it, it->needed));
    return SAY(voice, "The limit for %s is %s, with %s in use, and it needs %s%s",
               holder(voice, it), amount(voice, it, it->total), amount(voice, it, it->used),
               amount(voice, it, it->needed), when(voice, "; there is room at", it->until_ms));
}

static const char *budget(const struct voice *voice, UNUSED const Job *job, const Obstacle *it)
{
    return SAY(voice, "The budget of %s is %s, with %s spent or promised, and it needs %s%s",
               holder(voice, it), amount(voice, it, it->total), amount(voice, it, it->used),
               amount(voice, it, it->needed), when(voice, "; it is renewed at", it->until_ms));
}

static const char *licence(const struct voice *voice, UNUSED const Job *job, const Obstacle *it)
{
    return SAY(voice, "It needs %s for %s, and %" PRId64 " of %" PRId64 " %s free",
               amount(voice, it, it->needed), it->name, it->free, it->total,
               it->free == 1 ? "is" : "are");
}

static const char *shortage(const struct voice *voice, UNUSED const Job *job, const Obstacle *it)
{
    if (it->measure == OBSTACLE__MEASURE__NODES && it->free >= it->needed)
        return SAY(voice,
                   "Of the %s that it may use, %" PRId64 " have room for a part of it, but no set "
                   "of them that it may span has room for all",
                   amount(voice, it, it->total), it->free);
    if (it->measure == OBSTACLE__MEASURE__NODES)
        return SAY(voice,
                   "It needs %s with room for it, and has %" PRId64 " among the %" PRId64
                   " that it may use: %" PRId64 " short",
                   amount(voice, it, it->needed), it->free, it->total, it->needed - it->free);
    return SAY(voice, "It needs %s, and the nodes that it may use have %s free out of %s: %s short",
               amount(voice, it, it->needed), figure(voice, it, it->free),
               figure(voice, it, it->total), amount(voice, it, it->needed - it->free));
}

static const char *nodes_unavailable(const struct voice *voice, UNUSED const Job *job,
                                     const Obstacle *it)
{
    return SAY(voice, "It cannot run with %" PRId64 " of the %s that it may use in service",
               it->free, phrase_count(voice, it->total, "node"));
}

static const char *nodes_out(const struct voice *voice, UNUSED const Job *job, const Obstacle *it)
{
    return SAY(voice, "It could use %s, which %s %s", it->name, it->total == 1 ? "is" : "are",
               it->detail);
}

static const char *others_condos(const struct voice *voice, UNUSED const Job *job,
                                 const Obstacle *it)
{
    return SAY(voice,
               "Partition %s also has %s, in other people's condos such as %s, which only a guest "
               "partition reaches",
               it->partition, it->nodes, it->name);
}

static const char *reach(const struct voice *voice, UNUSED const Job *job, const Obstacle *it)
{
    return SAY(voice, "It needs file system %s, which is reached only from %s", it->name,
               it->nodes);
}

static const char *mount(const struct voice *voice, UNUSED const Job *job, const Obstacle *it)
{
    return SAY(voice, "It needs file system %s, which is %s on %s%s%s", it->name,
               mount_state_name(it->mount_state), it->nodes, *it->detail ? ": " : "", it->detail);
}

static const char *quota(const struct voice *voice, UNUSED const Job *job, const Obstacle *it)
{
    return SAY(voice, "It needs file system %s, and a quota there is used up: %s (counted%s)",
               it->name, it->detail, when(voice, " at", it->from_ms));
}

static const char *reservation(const struct voice *voice, UNUSED const Job *job, const Obstacle *it)
{
    const char *span = SAY(voice, "%s%s", when(voice, " from", it->from_ms),
                           it->until_ms ? when(voice, " to", it->until_ms) : ", with no end");
    bool is_over = !it->from_ms || (it->until_ms && it->until_ms <= voice->now_ms);
    if (it->kind == OBSTACLE__KIND__OWN_RESERVATION && is_over)
        return SAY(voice, "Its reservation %s is over, or was deleted", it->name);
    if (it->kind == OBSTACLE__KIND__OWN_RESERVATION)
        return SAY(voice, "Its reservation %s is open%s, and it must run within that", it->name,
                   span);
    return SAY(voice, "Reservation %s closes nodes that it needs%s%s%s%s", it->name,
               it->maintenance ? " for maintenance" : "",
               *it->detail ? SAY(voice, " (%s)", it->detail) : "", span,
               it->from_ms > voice->now_ms ? "; it would not have ended by then" : "");
}

static const char *retirement(const struct voice *voice, UNUSED const Job *job, const Obstacle *it)
{
    if (it->of_pool)
        return SAY(voice, "The allocation of %s ends%s, and its time limit would cross that",
                   it->name, when(voice, " at", it->from_ms));
    return SAY(voice, "Nodes that it needs (%s) retire%s, and its time limit would cross that",
               it->name, when(voice, " at", it->from_ms));
}

static const char *island(const struct voice *voice, UNUSED const Job *job, const Obstacle *it)
{
    return SAY(voice, "It would fit now across more switches, but holds out for closer nodes%s",
               when(voice, " until", it->until_ms));
}

static const char *backfill(const struct voice *voice, UNUSED const Job *job, const Obstacle *it)
{
    return SAY(voice, "It fits now, but would delay %s%s, for which room is kept%s",
               other_job(voice, it), it->needed ? " or its owner's other jobs" : "",
               it->until_ms ? when(voice, " from", it->until_ms)
                            : " until a job that has no time limit ends");
}

static const char *resuming(UNUSED const struct voice *voice, UNUSED const Job *job,
                            UNUSED const Obstacle *it)
{
    return "It fits now, but a suspended job that is being resumed has first call on the nodes";
}

static const char *evicting(const struct voice *voice, UNUSED const Job *job, const Obstacle *it)
{
    if (!it->needed)
        return "Room is held for it, and jobs that were preempted are leaving that room";
    return SAY(voice, "Room is held for it, and %s in its way must leave%s; the last is %s",
               phrase_count(voice, it->needed, "job"),
               it->until_ms > voice->now_ms ? when(voice, " by", it->until_ms) : " now",
               other_job(voice, it));
}

static const char *wary(const struct voice *voice, UNUSED const Job *job, const Obstacle *it)
{
    return SAY(voice,
               "It fits now only as a guest, on condos whose owners often come back within %s. It "
               "may well run for %s, so it waits for its own nodes or for safer ones",
               phrase_span(voice, it->total * 1000), phrase_span(voice, it->needed * 1000));
}

static const char *claimed(const struct voice *voice, UNUSED const Job *job, const Obstacle *it)
{
    return SAY(voice, "It fits now, but the room is kept%s for %s, which has first call on it",
               it->until_ms ? when(voice, " from", it->until_ms) : "", other_job(voice, it));
}

static const char *precedence(const struct voice *voice, const Obstacle *it)
{
    switch (it->precedence) {
    case OBSTACLE__PRECEDENCE__HIGHER_TIER:
        return "is in a higher tier, by its QOS or its account's allocation";
    case OBSTACLE__PRECEDENCE__HIGHER_PRIORITY:
        return SAY(voice, "has priority %" PRId64 " against %" PRId64, it->used, it->total);
    case OBSTACLE__PRECEDENCE__OVERDUE:
        return SAY(voice, "is overdue, having waited %s",
                   phrase_span(voice, voice->now_ms - it->from_ms));
    case OBSTACLE__PRECEDENCE__FAIR_SHARE:
        return "stands better in fair share";
    case OBSTACLE__PRECEDENCE__PREDICTED_SMALLER:
        return SAY(voice, "%s %s against %s",
                   it->used < it->total ? "is predicted to be smaller, running"
                                        : "has a shorter time limit, though it is predicted to run",
                   phrase_span(voice, it->used * 1000), phrase_span(voice, it->total * 1000));
    default:
        return "came earlier";
    }
}

static const char *ahead(const struct voice *voice, UNUSED const Job *job, const Obstacle *it)
{
    return SAY(voice, "It is behind %s for the same nodes; the first is %s, which %s",
               phrase_count(voice, it->needed, "job"), other_job(voice, it), precedence(voice, it));
}

static const char *own_jobs(const struct voice *voice, UNUSED const Job *job, const Obstacle *it)
{
    return SAY(voice, "It is behind %s of the same owner and shape; the first is %s",
               phrase_count(voice, it->needed, "earlier job"), other_job(voice, it));
}

static const char *over_share(const struct voice *voice, UNUSED const Job *job, const Obstacle *it)
{
    return SAY(voice,
               "It goes behind those within their fair share, since %s has had %.0f%% of recent "
               "use against a share of %.0f%%, among those who are waiting",
               holder(voice, it), it->usage * 100, it->share * 100);
}

#define ASK_ABOUT_NODES "Ask an administrator when the nodes will be back in service."

static const struct wording {
    sentence_fn *say;
    const char *referral;
} wordings[] = {
    [OBSTACLE__KIND__HELD] = {held},
    [OBSTACLE__KIND__HELD_BY_STAFF] = {held, "Ask an administrator or operator to release it."},
    [OBSTACLE__KIND__DEPENDENCY_UNMET] = {dependency},
    [OBSTACLE__KIND__DEPENDENCY_FAILED] = {dependency},
    [OBSTACLE__KIND__BEGIN_TIME] = {begin_time},
    [OBSTACLE__KIND__REQUEUE_PAUSE] = {requeue_pause},
    [OBSTACLE__KIND__THROTTLE] = {throttle},
    [OBSTACLE__KIND__EARLIER_TASKS] = {earlier_tasks},
    [OBSTACLE__KIND__UNFIT] = {unfit, "Ask an administrator what has changed, or cancel the job."},
    [OBSTACLE__KIND__STORE_ALARM] = {store_alarm,
                                     "Tell an administrator that the controller's store is in "
                                     "trouble."},
    [OBSTACLE__KIND__LIMIT] = {limit, "An administrator can raise the limit."},
    [OBSTACLE__KIND__BUDGET] = {budget, "Ask an administrator for a larger budget."},
    [OBSTACLE__KIND__LICENCE] = {licence},
    [OBSTACLE__KIND__SHORTAGE] = {shortage},
    [OBSTACLE__KIND__NODES_UNAVAILABLE] = {nodes_unavailable, ASK_ABOUT_NODES},
    [OBSTACLE__KIND__NODES_OUT] = {nodes_out, ASK_ABOUT_NODES},
    [OBSTACLE__KIND__RESERVATION] = {reservation},
    [OBSTACLE__KIND__RETIREMENT] = {retirement},
    [OBSTACLE__KIND__OWN_RESERVATION] = {reservation},
    [OBSTACLE__KIND__ISLAND] = {island},
    [OBSTACLE__KIND__BACKFILL] = {backfill},
    [OBSTACLE__KIND__RESUMING] = {resuming,
                                  "An administrator or operator can keep that job suspended."},
    [OBSTACLE__KIND__EVICTING] = {evicting},
    [OBSTACLE__KIND__OTHERS_CONDOS] = {others_condos},
    [OBSTACLE__KIND__CLAIMED] = {claimed},
    [OBSTACLE__KIND__WARY] = {wary},
    [OBSTACLE__KIND__AHEAD] = {ahead},
    [OBSTACLE__KIND__OWN_JOBS] = {own_jobs},
    [OBSTACLE__KIND__OVER_SHARE] = {over_share},
    [OBSTACLE__KIND__STAGING_IN] = {staging_in},
    [OBSTACLE__KIND__REACH] = {reach},
    [OBSTACLE__KIND__MOUNT] = {mount, "Ask an administrator when the file system will be back."},
    [OBSTACLE__KIND__QUOTA] = {quota, "Delete or move files, then run: drover quota --recount"},
};

static bool is_known(const Obstacle *obstacle)
{
    return (size_t)obstacle->kind < COUNT_OF(wordings) && wordings[obstacle->kind].say;
}

const char *obstacle_sentence(const struct voice *voice, const Job *job, const Obstacle *obstacle)
{
    if (!is_known(obstacle))
        return "It waits for a reason that only a newer version of this command can tell.";
    const char *text = wordings[obstacle->kind].say(voice, job, obstacle);
    if (obstacle->more)
        return SAY(voice, "%s; and %" PRIu64 " more like this.", text, obstacle->more);
    return SAY(voice, "%s.", text);
}

const char *obstacle_referral(const Obstacle *obstacle)
{
    bool lacks_nodes = obstacle->kind == OBSTACLE__KIND__NODES_UNAVAILABLE ||
                       obstacle->kind == OBSTACLE__KIND__NODES_OUT;
    if (lacks_nodes && obstacle->of_pool)
        return "'drover pools' shows the allocations that are awaited from Slurm.";
    return is_known(obstacle) ? wordings[obstacle->kind].referral : NULL;
}
