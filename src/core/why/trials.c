#include "core/why/trials.h"

#include <math.h>
#include <string.h>

#include "core/access/permission.h"
#include "core/accounts/bounds.h"
#include "core/jobs/edits.h"
#include "core/jobs/jobs.h"
#include "core/why/obstacles.h"
#include "core/why/prospects.h"
#include "core/why/remedies.h"
#include "model/wire.h"

#define NEVER_MS INT64_MAX
#define UNASKED SIZE_MAX

enum {
    /* A gap shrinks while the user reads, so a time limit must still fit it this much later. */
    READING_MS = 20000,
    LEAST_GAIN_MS = 1000,
    MOST_PARTITIONS_ADVISED = 3,
};

struct trial {
    int64_t setting;
    Advice *advice;
    size_t what_if;   /* UNASKED if it could not start at all */
    bool refused;     /* as an update */
    int64_t until_ms; /* it was not forecast past this */
    int64_t start_ms; /* NEVER_MS if none was found */
};

/* The trials of one remedy. */
struct series {
    const struct remedy *remedy;
    struct trial *trials;
    size_t count;
};

struct trials {
    struct arena *arena;
    Explanation *explanation;
    const struct site *site;
    struct trial own;      /* the job as it is */
    struct series *series; /* the first is what must be done in any case */
    size_t series_count;

    /* Only during a call. */
    struct core *core;
    const struct caller *caller;
    struct job *job;
};

static bool is_same(const void *a, const void *b)
{
    AUTO_BUF struct buf left = {0};
    AUTO_BUF struct buf right = {0};
    wire_pack(&left, a);
    wire_pack(&right, b);
    return left.len == right.len && memcmp(buf_text(&left), buf_text(&right), left.len) == 0;
}

static bool may_release(const struct trials *trials)
{
    const Job *record = &trials->job->record;
    return permission_allows(trials->caller, OPERATION_CONTROL_JOB, record) &&
           (record->hold != HOLD__BY_ADMINISTRATOR ||
            permission_allows(trials->caller, OPERATION_LIFT_ADMINISTRATORS_HOLD, NULL));
}

/* Whether the caller could follow the advice. If so, gives the record as it would be. */
static bool rehearse(const struct trials *trials, const Advice *advice, bool screened,
                     struct arena *arena, Job *record)
{
    static const struct indexset all_tasks = {0};
    ActOnJobs act = ACT_ON_JOBS__INIT;
    act.action = JOB_ACTION__UPDATE;
    act.edits = advice->edits;
    act.n_edits = advice->n_edits;
    struct deed deed = {trials->core, trials->caller, &act, trials->job, &all_tasks};
    struct err err;
    *record = trials->job->record;
    if (advice->release && !may_release(trials))
        return false;
    if (advice->n_edits > 0 &&
        (!trials->explanation->may_change || edits_rehearse(&deed, screened, arena, record, &err)))
        return false;
    record->hold = HOLD__NOT_HELD;
    return true;
}

static int64_t earliest_ms(const struct trials *trials, const struct remedy *remedy)
{
    bool is_time = remedy && remedy->field == JOB_FIELD__TIME_LIMIT_S;
    return trials->explanation->now_ms + (is_time ? READING_MS : 0);
}

static void ask(const struct trials *trials, const struct remedy *remedy, struct prospect *prospect,
                struct trial *trial)
{
    int64_t from_ms = earliest_ms(trials, remedy);
    if (from_ms > trials->explanation->now_ms)
        prospect->not_before_ms = GREATER(prospect->not_before_ms, from_ms);
    trial->what_if = outlook_ask_bounded(trials->caller->outlook, trials->core, prospect,
                                         GREATER(trial->until_ms, from_ms));
}

static void try_setting(const struct trials *trials, struct series *series, int64_t setting,
                        int64_t until_ms)
{
    Advice *advice = remedy_advice(series->remedy, trials->explanation, setting, trials->arena);
    struct trial trial = {setting, advice, UNASKED, .until_ms = until_ms, .start_ms = NEVER_MS};
    AUTO_ARENA struct arena arena = {0};
    struct queue *queue = trials->core->queue;
    Job record;
    struct shape *shape = NULL;
    Reason reason = REASON__NO_REASON;
    struct err err;
    trial.refused = !rehearse(trials, advice, false, &arena, &record);
    if (!trial.refused && !bounds_get_shape(trials->core, &record, &shape, &reason, &err)) {
        struct prospect prospect;
        if (prospects_describe_changed(trials->core, trials->job, &record, shape, &arena,
                                       &prospect))
            ask(trials, series->remedy, &prospect, &trial);
        queue_release_shape(queue, shape);
    }
    ARENA_PUSH(trials->arena, series->trials, series->count, trial);
}

struct trials *trials_begin(struct core *core, const struct caller *caller, struct job *job,
                            Explanation *explanation, struct arena *arena)
{
    struct trials *trials = arena_alloc(arena, sizeof *trials);
    *trials = (struct trials){arena, explanation, core->site, .core = core, caller, job};
    trials->own = (struct trial){
        .advice = wire_new(arena, &advice__descriptor), .what_if = UNASKED, .until_ms = NEVER_MS};
    /* A forecast knows of neither. */
    if (core->alarm.code || obstacles_look_up(explanation, OBSTACLE__KIND__RESUMING))
        return trials;
    struct prospect prospect;
    if (prospects_describe(core, job, arena, &prospect))
        ask(trials, NULL, &prospect, &trials->own);

    struct remedy *remedies = NULL;
    trials->series_count = remedies_list(core->site, explanation, arena, &remedies);
    trials->series = arena_alloc(arena, trials->series_count * sizeof *trials->series);
    for (size_t i = 0; i < trials->series_count; i++)
        trials->series[i].remedy = &remedies[i];
    const Advice *needed = remedy_advice(remedies, explanation, 0, arena);
    if (needed->release || needed->n_edits > 0)
        try_setting(trials, trials->series, 0, NEVER_MS);
    return trials;
}

static void read_result(const struct trials *trials, const struct remedy *remedy,
                        struct trial *trial)
{
    if (trial->advice->start)
        return;
    Prognosis *start = trial->advice->start = wire_new(trials->arena, &prognosis__descriptor);
    const struct outlook *outlook = trials->caller->outlook;
    const struct estimate *estimate = outlook_what_if(outlook, trial->what_if);
    trial->start_ms = NEVER_MS;
    if (!estimate) {
        start->start_ms = outlook_what_if_horizon_ms(outlook, trial->what_if);
        if (start->start_ms)
            start->kind = PROGNOSIS__KIND__BEYOND_HORIZON;
        trials->explanation->cut_short |= start->start_ms && start->start_ms < trial->until_ms;
        return;
    }
    start->partition = arena_strdup(trials->arena, estimate->seating.partition->name);
    trial->start_ms = estimate->start_ms;
    if (estimate->follows_unlimited) {
        start->kind = PROGNOSIS__KIND__AFTER_UNLIMITED;
        trial->start_ms = FOREVER_MS;
    } else if (estimate->start_ms <= earliest_ms(trials, remedy)) {
        start->kind = PROGNOSIS__KIND__AT_ONCE;
        start->start_ms = trial->start_ms = trials->explanation->now_ms;
    } else {
        start->kind = PROGNOSIS__KIND__AT_TIME;
        start->start_ms = estimate->start_ms;
    }
}

/* The latest start that is a gain on this trial's. */
static int64_t gain_on(const struct trial *trial)
{
    const Prognosis *start = trial->advice->start;
    return (start->kind == PROGNOSIS__KIND__BEYOND_HORIZON ? start->start_ms : trial->start_ms) -
           LEAST_GAIN_MS;
}

static int64_t latest_useful_ms(const struct trials *trials)
{
    const struct series *needed = trials->series;
    return gain_on(needed->count > 0 ? needed->trials : &trials->own);
}

static int64_t soonest_ms(const struct series *series)
{
    int64_t soonest = NEVER_MS;
    for (size_t i = 0; i < series->count; i++)
        soonest = LESSER(soonest, series->trials[i].start_ms);
    return soonest;
}

/* A remedy is searched twice: for the least change that gains all that it can, and then for the
 * least that gains half of that. */
static int64_t aim_ms(const struct trials *trials, const struct series *series, bool half)
{
    int64_t soonest = soonest_ms(series);
    int64_t latest = latest_useful_ms(trials);
    return half ? soonest + (LESSER(latest, GREATER(soonest, FOREVER_MS)) - soonest) / 2 : soonest;
}

static const struct trial *least_change(const struct series *series, int64_t by_ms)
{
    const struct trial *best = NULL;
    for (const struct trial *at = series->trials; at < series->trials + series->count; at++)
        if (at->start_ms <= by_ms && (!best || at->setting > best->setting))
            best = at;
    return best;
}

/* One between the highest that starts by then and the next that does not; 0 if there is none. Wide
 * gaps are halved by ratio. */
static int64_t next_setting(const struct series *series, int64_t by_ms)
{
    int64_t good = least_change(series, by_ms)->setting;
    int64_t bad = series->remedy->present;
    for (const struct trial *at = series->trials; at < series->trials + series->count; at++)
        if (at->setting > good && (at->until_ms >= by_ms || at->start_ms != NEVER_MS))
            bad = LESSER(bad, at->setting);
    if (bad - good < 2)
        return 0;
    int64_t by_ratio = (int64_t)sqrt((double)good * (double)bad);
    return by_ratio > 2 * good ? by_ratio : (good + bad) / 2;
}

/* With the largest change that is admitted, since a site may also set a least size or time. */
static void open_series(const struct trials *trials, struct series *series)
{
    const struct remedy *remedy = series->remedy;
    for (int64_t setting = remedy->least; setting < remedy->present;
         setting = setting + 1 + setting / 4) {
        try_setting(trials, series, setting, latest_useful_ms(trials));
        if (!series->trials[series->count - 1].refused)
            return;
    }
}

static bool helps(const struct trials *trials, const struct series *series)
{
    int64_t shown_ms = GREATER(soonest_ms(series), earliest_ms(trials, series->remedy));
    return shown_ms <= latest_useful_ms(trials);
}

static bool open_all(const struct trials *trials)
{
    bool opens = trials->series_count > 1 && trials->series[1].count == 0;
    for (size_t i = 1; opens && i < trials->series_count; i++)
        open_series(trials, &trials->series[i]);
    return opens;
}

/* One at a time, and the one that gains most first: its forecasts are also the shortest. */
static bool narrow_best(const struct trials *trials, bool half)
{
    struct series *best = NULL;
    for (struct series *at = trials->series + 1; at < trials->series + trials->series_count; at++)
        if (helps(trials, at) && next_setting(at, aim_ms(trials, at, half)) &&
            (!best || soonest_ms(at) < soonest_ms(best)))
            best = at;
    if (!best)
        return false;
    int64_t by_ms = aim_ms(trials, best, half);
    try_setting(trials, best, next_setting(best, by_ms), by_ms);
    return true;
}

static bool ask_round(const struct trials *trials)
{
    return open_all(trials) || narrow_best(trials, false) || narrow_best(trials, true);
}

/* What was forecast is what the site's hook would let through. */
static bool passes_hook(const struct trials *trials, const Advice *advice)
{
    if (!trials->site->submit_hook.program)
        return true;
    AUTO_ARENA struct arena arena = {0};
    Job plain;
    Job screened;
    if (!trials->job || !rehearse(trials, advice, false, &arena, &plain) ||
        !rehearse(trials, advice, true, &arena, &screened))
        return false;
    JobRequest amended = *screened.request;
    amended.name = plain.request->name;
    amended.comment = plain.request->comment;
    return is_same(&amended, plain.request);
}

static void offer(const struct trials *trials, const struct trial *trial)
{
    Explanation *explanation = trials->explanation;
    if (passes_hook(trials, trial->advice))
        ARENA_PUSH(trials->arena, explanation->advice, explanation->n_advice, trial->advice);
}

/* By a part of the same change, or by enough other partitions. */
static bool is_outdone(const struct trials *trials, const struct series *series)
{
    const struct remedy *remedy = series->remedy;
    size_t better_partitions = 0;
    for (const struct series *other = trials->series; other < trials->series + trials->series_count;
         other++) {
        unsigned parts = other->remedy->parts;
        if (other == series || soonest_ms(other) > soonest_ms(series))
            continue;
        if (parts && (parts & remedy->parts) == parts)
            return true;
        better_partitions += other->remedy->field == JOB_FIELD__PARTITIONS &&
                             (other < series || soonest_ms(other) < soonest_ms(series));
    }
    return remedy->field == JOB_FIELD__PARTITIONS && better_partitions >= MOST_PARTITIONS_ADVISED;
}

static void conclude(const struct trials *trials)
{
    trials->explanation->start = trials->own.advice->start;
    trials->explanation->advice = NULL;
    trials->explanation->n_advice = 0;
    bool is_needed = trials->series_count > 0 && trials->series->count > 0;
    const struct trial *needed = is_needed ? trials->series->trials : NULL;
    bool suffices = is_needed && needed->advice->start->kind != PROGNOSIS__KIND__NOT_FORESEEN;
    if (suffices)
        offer(trials, needed);
    for (size_t i = 1; i < trials->series_count; i++) {
        const struct series *series = &trials->series[i];
        if (!helps(trials, series) || is_outdone(trials, series))
            continue;
        const struct trial *all = least_change(series, aim_ms(trials, series, false));
        const struct trial *half = least_change(series, aim_ms(trials, series, true));
        offer(trials, all);
        if (half != all)
            offer(trials, half);
    }
    if (is_needed && !needed->refused && !suffices && trials->explanation->n_advice == 0)
        offer(trials, needed);
}

/* NULL once it has started or been changed; what has been found so far is then given. */
static struct job *find_unchanged(const struct trials *trials)
{
    const Job *was = trials->explanation->job;
    struct job *job = trials->core->site == trials->site ? job_find(trials->core, was->id) : NULL;
    bool unchanged = job && job->record.state == JOB_STATE__PENDING &&
                     job->record.hold == was->hold &&
                     job->record.request->time_limit_s == was->request->time_limit_s &&
                     is_same(job->record.request->resources, was->request->resources);
    return unchanged ? job : NULL;
}

static void read_results(struct trials *trials)
{
    read_result(trials, NULL, &trials->own);
    for (struct series *at = trials->series; at < trials->series + trials->series_count; at++)
        for (size_t i = 0; i < at->count; i++)
            read_result(trials, at->remedy, &at->trials[i]);
}

static bool is_worth_going_on(const struct trials *trials)
{
    Explanation *explanation = trials->explanation;
    if (!trials->job || !explanation->may_change || trials->series_count == 0 ||
        latest_useful_ms(trials) < explanation->now_ms)
        return false;
    if (outlook_has_work_left(trials->caller->outlook))
        return true;
    explanation->cut_short = true;
    return false;
}

void trials_go_on(struct trials *trials, struct core *core, const struct caller *caller)
{
    trials->core = core;
    trials->caller = caller;
    trials->job = find_unchanged(trials);
    /* A round in which every trial is refused needs no forecast. */
    while (!outlook_is_due(caller->outlook)) {
        read_results(trials);
        if (!is_worth_going_on(trials) || !ask_round(trials)) {
            conclude(trials);
            return;
        }
    }
}
