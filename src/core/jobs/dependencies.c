#include "core/jobs/dependencies.h"

#include <inttypes.h>

#include "core/jobs/jobs.h"
#include "core/jobs/namesakes.h"
#include "core/jobs/progress.h"
#include "core/jobs/review.h"
#include "model/limits.h"
#include "model/wire.h"

static struct target target_of(const Dependency *term)
{
    return (struct target){term->job_id, term->one_task, term->task};
}

static bool is_open(const Dependency *term)
{
    return term->kind != DEPENDENCY_KIND__SINGLETON && term->verdict == VERDICT__UNDECIDED;
}

/* A search along open terms, for a way back to some tasks of a record. */
struct search {
    const struct core *core;
    const struct job *job;
    const struct indexset *tasks;
    GHashTable *seen;
    GPtrArray *to_visit;
};

static bool is_sought(const struct search *search, const Dependency *term, struct progress progress)
{
    if (progress.array)
        return search->job->member && search->job->member->array == progress.array;
    return progress.job == search->job && (!term->one_task || search->tasks->run_count == 0 ||
                                           indexset_contains(search->tasks, term->task));
}

/* Whether a term waits for what is sought. Notes the records that the others wait for. */
static bool follow(const struct search *search, const Dependencies *dependencies)
{
    for (size_t i = 0; dependencies && i < dependencies->n_terms; i++) {
        const Dependency *term = dependencies->terms[i];
        if (!is_open(term))
            continue;
        struct progress progress = progress_of(search->core, target_of(term));
        if (is_sought(search, term, progress))
            return true;
        if (progress.job && g_hash_table_add(search->seen, progress.job))
            g_ptr_array_add(search->to_visit, progress.job);
        if (progress.array && g_hash_table_add(search->seen, progress.array))
            for (GList *link = progress.array->members.head; link; link = link->next)
                g_ptr_array_add(search->to_visit, link->data);
    }
    return false;
}

enum err_code dependencies_check_no_cycle(const struct core *core, const Dependencies *dependencies,
                                          const struct job *job, const struct indexset *tasks,
                                          struct err *err)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) to_visit = g_ptr_array_new();
    struct search search = {core, job, tasks, seen, to_visit};
    bool found = follow(&search, dependencies);
    for (guint i = 0; !found && i < to_visit->len; i++) {
        const Job *ahead = &((const struct job *)to_visit->pdata[i])->record;
        found = ahead->state == JOB_STATE__PENDING && follow(&search, ahead->dependencies);
    }
    if (!found)
        return ERR_NONE;
    return err_set(err, ERR_BAD_DEPENDENCY, "job %" PRIu64 " would wait for itself",
                   job->record.id);
}

static enum err_code check_term(const struct core *core, const Dependency *term, struct err *err)
{
    if ((unsigned)term->kind > DEPENDENCY_KIND__SINGLETON)
        return err_set(err, ERR_BAD_DEPENDENCY, "the kind of dependency is unknown");
    if (term->kind == DEPENDENCY_KIND__SINGLETON || progress_of(core, target_of(term)).known)
        return ERR_NONE;
    if (term->one_task)
        return err_set(err, ERR_BAD_DEPENDENCY, "there is no job %" PRIu64 "_%u to depend on",
                       term->job_id, term->task);
    return err_set(err, ERR_BAD_DEPENDENCY, "there is no job %" PRIu64 " to depend on",
                   term->job_id);
}

enum err_code dependencies_admit(const struct core *core, const Dependencies *asked,
                                 struct arena *arena, Dependencies **admitted, struct err *err)
{
    *admitted = NULL;
    if (!asked || asked->n_terms == 0)
        return ERR_NONE;
    if (asked->n_terms > LIMIT_DEPENDENCIES)
        return err_set(err, ERR_BAD_DEPENDENCY, "it has %zu dependencies, and the limit is %d",
                       asked->n_terms, LIMIT_DEPENDENCIES);
    Dependencies *copy = wire_copy(arena, asked);
    for (size_t i = 0; i < copy->n_terms; i++) {
        TRY(check_term(core, copy->terms[i], err));
        copy->terms[i]->verdict = VERDICT__UNDECIDED;
        copy->terms[i]->met_ms = 0;
    }
    *admitted = copy;
    return ERR_NONE;
}

static Verdict judge(const Dependency *term, struct progress progress)
{
    DependencyKind kind = term->kind;
    if (!progress.known)
        return VERDICT__NEVER;
    if (kind == DEPENDENCY_KIND__AFTER_START)
        return progress.started ? VERDICT__MET : VERDICT__UNDECIDED;
    if (!progress.ended)
        return VERDICT__UNDECIDED;
    if (kind == DEPENDENCY_KIND__AFTER_END ||
        (kind == DEPENDENCY_KIND__AFTER_SAME_TASK && term->loose))
        return VERDICT__MET;
    bool wants_failure = kind == DEPENDENCY_KIND__AFTER_FAILURE;
    return progress.failed == wants_failure ? VERDICT__MET : VERDICT__NEVER;
}

static void decide(struct core *core, struct job *job, size_t position, Verdict verdict)
{
    job->record.dependencies->terms[position]->verdict = verdict;
    job_mark_changed(core, job);
    dependencies_reconsider(core, job);
}

/* A task with no counterpart waits for the whole of the other array. */
static struct target counterpart(const struct core *core, const Dependency *term, uint32_t task)
{
    struct target target = {term->job_id, true, task};
    return progress_of(core, target).known ? target : target_of(term);
}

/* Splits off the tasks within `scope` whose counterparts have ended. */
static void judge_each_task(struct core *core, struct job *job, size_t position,
                            const struct indexset *scope)
{
    const Dependency *term = job->record.dependencies->terms[position];
    AUTO_INDEXSET struct indexset met = {0};
    AUTO_INDEXSET struct indexset never = {0};
    INDEXSET_FOR_EACH (task, scope) {
        if (!indexset_contains(&job->member->tasks, task))
            continue;
        Verdict verdict = judge(term, progress_of(core, counterpart(core, term, task)));
        if (verdict != VERDICT__UNDECIDED)
            indexset_append(verdict == VERDICT__MET ? &met : &never, task);
    }
    if (met.run_count > 0)
        decide(core, job_split(core, job, &met), position, VERDICT__MET);
    if (never.run_count > 0)
        decide(core, job_split(core, job, &never), position, VERDICT__NEVER);
}

static void look(struct core *core, struct watch *watch, const struct indexset *tasks)
{
    struct job *job = watch->owner;
    size_t position = (size_t)(watch - job->watches);
    Dependency *term = job->record.dependencies->terms[position];
    if (!is_open(term))
        return;
    struct target target = target_of(term);
    struct progress progress = progress_of(core, target);
    if (term->kind == DEPENDENCY_KIND__AFTER_SAME_TASK && job->member && progress.array) {
        judge_each_task(core, job, position,
                        tasks && !progress.ended ? tasks : &job->member->tasks);
        if (indexset_count(&job->member->tasks) == 1)
            target = counterpart(core, term, job->member->tasks.runs->first);
        else
            target.every_move = true;
    } else if (judge(term, progress) != VERDICT__UNDECIDED) {
        if (term->kind == DEPENDENCY_KIND__AFTER_START && term->delay_s)
            term->met_ms = progress.started_ms + term->delay_s * INT64_C(1000);
        decide(core, job, position, judge(term, progress));
    }
    if (is_open(term))
        watch_set(core->watches, watch, target);
}

static void look_at_whole(struct core *core, struct watch *watch,
                          UNUSED const struct indexset *tasks)
{
    review(core, watch->owner);
}

void dependencies_reconsider(struct core *core, struct job *job)
{
    if (job->watches)
        watch_last(core->watches, &job->watches[job->record.dependencies->n_terms]);
}

void dependencies_watch(struct core *core, struct job *job)
{
    const Dependencies *dependencies = job->record.dependencies;
    if (!dependencies || job->watches)
        return;
    job->watches = xcalloc(dependencies->n_terms + 1, sizeof *job->watches);
    job->watches[dependencies->n_terms] = (struct watch){look_at_whole, job};
    for (size_t i = 0; i < dependencies->n_terms; i++) {
        job->watches[i] = (struct watch){look, job};
        if (is_open(dependencies->terms[i]))
            watch_soon(core->watches, &job->watches[i]);
    }
}

void dependencies_unwatch(struct core *core, struct job *job)
{
    if (!job->watches)
        return;
    for (size_t i = 0; i <= job->record.dependencies->n_terms; i++)
        watch_cancel(core->watches, &job->watches[i]);
    free(g_steal_pointer(&job->watches));
}

Verdict dependencies_verdict(const struct core *core, struct job *job, int64_t *ready_ms)
{
    const Dependencies *dependencies = job->record.dependencies;
    if (!dependencies)
        return VERDICT__MET;
    size_t met = 0;
    size_t never = 0;
    for (size_t i = 0; i < dependencies->n_terms; i++) {
        Dependency *term = dependencies->terms[i];
        if (term->kind == DEPENDENCY_KIND__SINGLETON)
            term->verdict =
                namesakes_ahead(core, &job->record, job) ? VERDICT__UNDECIDED : VERDICT__MET;
        never += term->verdict == VERDICT__NEVER;
        if (term->verdict != VERDICT__MET)
            continue;
        if (met++ == 0 || dependencies->any == (term->met_ms < *ready_ms))
            *ready_ms = term->met_ms;
    }
    if (met >= (dependencies->any ? 1 : dependencies->n_terms))
        return VERDICT__MET;
    return never >= (dependencies->any ? dependencies->n_terms : 1) ? VERDICT__NEVER
                                                                    : VERDICT__UNDECIDED;
}
