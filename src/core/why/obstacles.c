#include "core/why/obstacles.h"

#include <inttypes.h>

#include "core/jobs/dependencies.h"
#include "core/jobs/namesakes.h"
#include "core/jobs/progress.h"
#include "core/storage/quotas.h"
#include "model/job.h"
#include "model/wire.h"

enum {
    MOST_DEPENDENCIES_TOLD = 20
};

const Obstacle *obstacles_look_up(const Explanation *explanation, Obstacle__Kind kind)
{
    for (size_t i = 0; i < explanation->n_obstacles; i++)
        if (explanation->obstacles[i]->kind == kind)
            return explanation->obstacles[i];
    return NULL;
}

Obstacle *finding_add(const struct finding *finding, Obstacle__Kind kind)
{
    Explanation *explanation = finding->explanation;
    Obstacle *obstacle = wire_new(finding->arena, &obstacle__descriptor);
    obstacle->kind = kind;
    ARENA_PUSH(finding->arena, explanation->obstacles, explanation->n_obstacles, obstacle);
    return obstacle;
}

static char *id_of(struct arena *arena, struct target target)
{
    return target.one_task ? arena_printf(arena, "%" PRIu64 "_%u", target.id, target.task)
                           : arena_printf(arena, "%" PRIu64, target.id);
}

OtherJob *finding_describe(const struct finding *finding, const struct job *other)
{
    if (!other)
        return NULL;
    const Job *record = &other->record;
    struct target target = {record->id};
    if (other->member)
        target = (struct target){other->member->array->id, true, other->member->tasks.runs->first};
    OtherJob *described = wire_new(finding->arena, &other_job__descriptor);
    described->id = id_of(finding->arena, target);
    described->user = record->owner->user_name;
    described->state = record->state;
    described->end_ms = job_expected_end_ms(record, finding->core->now_ms);
    described->held = record->hold != HOLD__NOT_HELD;
    described->exit_status = record->outcome ? record->outcome->exit_status : 0;
    return described;
}

static void count_tasks(const struct array *array, OtherJob *described)
{
    described->is_array = true;
    for (GList *link = array->members.head; link; link = link->next) {
        const struct job *member = link->data;
        size_t count = indexset_count(&member->member->tasks);
        if (member->record.state == JOB_STATE__PENDING)
            described->tasks_waiting += count;
        else if (job_state_is_active(member->record.state))
            described->tasks_running += count;
        else if (member->record.state != JOB_STATE__COMPLETED)
            described->tasks_failed += count;
    }
}

static OtherJob *describe_target(const struct finding *finding, const Dependency *term)
{
    if (term->kind == DEPENDENCY_KIND__SINGLETON)
        return finding_describe(
            finding, namesakes_ahead(finding->core, &finding->job->record, finding->job));
    struct target target = {term->job_id, term->one_task, term->task};
    struct progress progress = progress_of(finding->core, target);
    OtherJob *described = finding_describe(finding, progress.job);
    if (!described) {
        described = wire_new(finding->arena, &other_job__descriptor);
        described->forgotten = !progress.array;
    }
    described->id = id_of(finding->arena, target);
    if (progress.array)
        count_tasks(progress.array, described);
    return described;
}

static void find_dependencies(const struct finding *finding)
{
    const Dependencies *all = finding->job->record.dependencies;
    int64_t now_ms = finding->core->now_ms;
    int64_t ready_ms = 0;
    if (dependencies_verdict(finding->core, finding->job, &ready_ms) == VERDICT__MET &&
        ready_ms <= now_ms)
        return;
    /* A failed one matters most, so those come first. */
    static const Verdict order[] = {VERDICT__NEVER, VERDICT__UNDECIDED, VERDICT__MET};
    for (size_t round = 0; round < COUNT_OF(order); round++) {
        Obstacle *last = NULL;
        for (size_t i = 0, told = 0; i < all->n_terms; i++) {
            Dependency *term = all->terms[i];
            if (term->verdict != order[round] ||
                (term->verdict == VERDICT__MET && term->met_ms <= now_ms))
                continue;
            if (last && told == MOST_DEPENDENCIES_TOLD) {
                last->more++;
                continue;
            }
            told++;
            last = finding_add(finding, term->verdict == VERDICT__NEVER
                                            ? OBSTACLE__KIND__DEPENDENCY_FAILED
                                            : OBSTACLE__KIND__DEPENDENCY_UNMET);
            last->dependency = term;
            last->job = describe_target(finding, term);
            last->until_ms = term->met_ms;
        }
    }
}

static void find_hold_and_times(const struct finding *finding)
{
    const Job *record = &finding->job->record;
    if (record->hold != HOLD__NOT_HELD)
        finding_add(finding, record->hold == HOLD__BY_USER ? OBSTACLE__KIND__HELD
                                                           : OBSTACLE__KIND__HELD_BY_STAFF)
            ->uid = record->held_by_uid;
    if (record->request->begin_ms > finding->core->now_ms)
        finding_add(finding, OBSTACLE__KIND__BEGIN_TIME)->until_ms = record->request->begin_ms;
    if (record->not_before_ms > finding->core->now_ms) {
        Obstacle *pause = finding_add(finding, OBSTACLE__KIND__REQUEUE_PAUSE);
        pause->until_ms = record->not_before_ms;
        pause->detail = record->explanation;
    }
}

static int64_t count_earlier(const struct indexset *own, const struct indexset *asked)
{
    int64_t count = 0;
    INDEXSET_FOR_EACH (task, own) {
        if (asked->run_count == 0 || indexset_contains(asked, task))
            return count;
        count++;
    }
    return 0;
}

static void find_in_array(const struct finding *finding, const struct indexset *tasks)
{
    const struct membership *member = finding->job->member;
    int64_t earlier = count_earlier(&member->tasks, tasks);
    int64_t taken = (int64_t)(member->array->active + member->array->queued);
    int64_t before_it = taken - queue_has(&finding->job->entry) + earlier;
    if (member->part.throttle && before_it >= member->part.throttle) {
        Obstacle *throttle = finding_add(finding, OBSTACLE__KIND__THROTTLE);
        throttle->measure = OBSTACLE__MEASURE__JOBS;
        throttle->total = member->part.throttle;
        throttle->used = taken;
        throttle->needed = earlier + 1;
    }
    if (earlier > 0)
        finding_add(finding, OBSTACLE__KIND__EARLIER_TASKS)->needed = earlier;
}

/* Whatever else keeps a job out of the queue comes with a sentence. */
static bool is_unfit(const struct job *job)
{
    switch (job->record.reason) {
    case REASON__HELD_BY_USER:
    case REASON__HELD_BY_ADMINISTRATOR:
    case REASON__DEPENDENCY:
    case REASON__DEPENDENCY_FAILED:
    case REASON__BEGIN_TIME:
    case REASON__STAGE_IN:
    case REASON__ARRAY_THROTTLE:
    case REASON__RESERVATION:
    case REASON__OVER_QUOTA:
        return !job->entry.shape;
    default:
        return !queue_has(&job->entry);
    }
}

void obstacles_find(struct core *core, struct job *job, const struct indexset *tasks,
                    struct arena *arena, Explanation *explanation)
{
    const struct finding finding = {core, job, arena, explanation};
    if (core->alarm.code)
        finding_add(&finding, OBSTACLE__KIND__STORE_ALARM)->detail = core->alarm.message;
    find_hold_and_times(&finding);
    find_dependencies(&finding);
    finding_tell_quotas(&finding);
    if (job->record.reason == REASON__STAGE_IN)
        finding_add(&finding, OBSTACLE__KIND__STAGING_IN);
    if (job->member)
        find_in_array(&finding, tasks);
    if (is_unfit(job))
        finding_add(&finding, OBSTACLE__KIND__UNFIT)->detail = job->record.explanation;
    else
        finding_ask_scheduler(&finding);
}
