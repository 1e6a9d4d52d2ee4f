#include "core/steps/steps.h"

#include <inttypes.h>

#include "core/jobs/jobs.h"
#include "core/listing/listing.h"
#include "core/nodes/orders.h"
#include "core/steps/step_queue.h"
#include "core/steps/ties.h"
#include "model/job.h"
#include "model/step.h"
#include "model/wire.h"

static int compare_ids(const void *a, const void *b)
{
    return COMPARE(GPOINTER_TO_UINT(a), GPOINTER_TO_UINT(b));
}

struct step *step_find(const struct job *job, uint32_t id)
{
    return job->steps ? g_tree_lookup(job->steps->by_id, GUINT_TO_POINTER(id)) : NULL;
}

enum err_code step_look_up(const struct job *job, uint32_t id, struct step **step, struct err *err)
{
    *step = step_find(job, id);
    if (*step)
        return ERR_NONE;
    if (id < job->record.step_count)
        return err_set(err, ERR_JOB_ENDED, "step %" PRIu64 ".%u has already ended", job->record.id,
                       id);
    return err_set(err, ERR_NO_SUCH_JOB, "job %" PRIu64 " has had no step %u", job->record.id, id);
}

struct step *step_next(const struct job *job, uint32_t id)
{
    GTreeNode *node =
        job->steps ? g_tree_lower_bound(job->steps->by_id, GUINT_TO_POINTER(id)) : NULL;
    return node ? g_tree_node_value(node) : NULL;
}

static int compare_to_share(const void *position, const void *share)
{
    return COMPARE(*(const uint32_t *)position, (*(StepShare *const *)share)->position);
}

static StepShare *open_share(const struct step *step, uint32_t position)
{
    StepShare **found = bsearch(&position, step->record->shares, step->record->n_shares,
                                sizeof(StepShare *), compare_to_share);
    return found && !(*found)->ended ? *found : NULL;
}

static void mark_changed(struct core *core, struct step *step)
{
    if (step->changed_link.data)
        return;
    step->changed_link.data = step;
    g_queue_push_tail_link(&core->changed_steps, &step->changed_link);
}

void steps_store(struct core *core)
{
    for (GList *link = NULL; (link = g_queue_pop_head_link(&core->changed_steps));)
        changes_put_step(&core->changes, ((struct step *)g_steal_pointer(&link->data))->record);
}

static void explain(struct step *step, const char *why)
{
    if (*why && !step->explanation)
        step->record->explanation = step->explanation = xstrdup(why);
}

static struct step *add(struct core *core, struct job *job, const Step *record)
{
    if (!job->steps) {
        job->steps = xmalloc(sizeof *job->steps);
        *job->steps =
            (struct open_steps){g_tree_new(compare_ids), allotment_new(job->record.placement)};
    }
    struct step *step = xmalloc(sizeof *step);
    *step = (struct step){wire_clone(record), OUTCOME__INIT};
    explain(step, record->explanation);
    if (record->outcome) {
        step->outcome = *step->record->outcome;
        step->record->outcome = &step->outcome;
    }
    for (size_t i = 0; i < record->n_shares; i++) {
        if (record->shares[i]->ended)
            continue;
        allotment_book(job->steps->taken, job->record.placement, record, record->shares[i], true);
        step->open_shares++;
    }
    g_tree_insert(job->steps->by_id, GUINT_TO_POINTER(record->id), step);
    job->steps->closing += record->state == JOB_STATE__COMPLETING;
    core->open_steps++;
    return step;
}

static void drop(struct core *core, struct job *job, struct step *step, bool was_closing)
{
    if (step->changed_link.data)
        g_queue_unlink(&core->changed_steps, &step->changed_link);
    g_tree_remove(job->steps->by_id, GUINT_TO_POINTER(step->record->id));
    job->steps->closing -= was_closing;
    core->open_steps--;
    free(step->explanation);
    free(step->record);
    free(step);
    if (g_tree_nnodes(job->steps->by_id) > 0)
        return;
    g_tree_destroy(job->steps->by_id);
    allotment_free(job->steps->taken);
    free(g_steal_pointer(&job->steps));
}

void steps_drop(struct core *core, struct job *job)
{
    while (job->steps)
        drop(core, job, step_next(job, 0), false);
}

void step_start(struct core *core, struct job *job, const Step *record)
{
    mark_changed(core, add(core, job, record));
    ties_expect(core, job, record->id, TIE_FIRST_CALL);
}

static bool fits_placement(const Step *record, const Placement *placement)
{
    bool any_open = false;
    for (size_t i = 0; i < record->n_shares; i++) {
        const StepShare *share = record->shares[i];
        if (share->position >= placement->n_shares)
            return false;
        for (size_t cpu = 0; cpu < share->n_cpus; cpu++)
            if (share->cpus[cpu] >= placement->shares[share->position]->cpus)
                return false;
        any_open = any_open || !share->ended;
    }
    return any_open;
}

enum err_code core_load_step(struct core *core, const Step *record, struct err *err)
{
    struct job *job = job_find(core, record->job_id);
    if (!job || job->record.attempt != record->attempt || !job_state_is_active(job->record.state) ||
        !fits_placement(record, job->record.placement))
        return err_set(err, ERR_DAMAGED, "the record of step %" PRIu64 ".%u is malformed",
                       record->job_id, record->id);
    add(core, job, record);
    ties_expect(core, job, record->id, TIE_RETURN);
    return ERR_NONE;
}

static void close_step(struct core *core, struct job *job, struct step *step)
{
    Step *record = step->record;
    mark_changed(core, step);
    if (record->state == JOB_STATE__COMPLETING)
        return;
    record->state = JOB_STATE__COMPLETING;
    job->steps->closing++;
    for (size_t i = 0; i < record->n_shares; i++)
        if (!record->shares[i]->ended)
            orders_send_steps(core, job, record->shares[i]->position,
                              (struct step_lists){.closing = &record->id, .closing_count = 1});
    ties_follow_step(core, job, record);
}

static void doom(Step *record, JobState as)
{
    if (!record->finished && record->stopping_as == JOB_STATE__PENDING)
        record->stopping_as = as;
}

void step_cancel(struct core *core, struct job *job, struct step *step, const Owner *canceller,
                 const char *why)
{
    Step *record = step->record;
    if (record->state == JOB_STATE__COMPLETING)
        return;
    doom(record, JOB_STATE__CANCELLED);
    record->cancelled_by_user = canceller != NULL;
    record->cancelled_by_uid = canceller ? canceller->uid : 0;
    explain(step, why);
    close_step(core, job, step);
}

void step_finish(struct core *core, struct job *job, struct step *step, const Outcome *status)
{
    if (step->record->finished)
        return;
    if (status) {
        step->record->finished = true;
        step->record->outcome = &step->outcome;
        step->outcome.exit_status = status->exit_status;
        step->outcome.signal = status->signal;
    }
    close_step(core, job, step);
}

static void add_outcome(struct step *step, const Outcome *part)
{
    Outcome *whole = step->record->outcome = &step->outcome;
    if (!step->record->finished && step_wait_status(part->exit_status, part->signal) >
                                       step_wait_status(whole->exit_status, whole->signal)) {
        whole->exit_status = part->exit_status;
        whole->signal = part->signal;
    }
    whole->run_ms = GREATER(whole->run_ms, part->run_ms);
    whole->user_cpu_us += part->user_cpu_us;
    whole->system_cpu_us += part->system_cpu_us;
    whole->peak_memory_kib = GREATER(whole->peak_memory_kib, part->peak_memory_kib);
    whole->out_of_memory = whole->out_of_memory || part->out_of_memory;
}

static JobState judge(const Step *record)
{
    if (record->stopping_as != JOB_STATE__PENDING)
        return record->stopping_as;
    if (!record->outcome)
        return JOB_STATE__FAILED;
    if (record->outcome->out_of_memory)
        return JOB_STATE__OUT_OF_MEMORY;
    if (record->outcome->signal)
        return JOB_STATE__CANCELLED;
    return record->outcome->exit_status ? JOB_STATE__FAILED : JOB_STATE__COMPLETED;
}

static void end_step(struct core *core, struct job *job, struct step *step)
{
    Step *record = step->record;
    bool was_closing = record->state == JOB_STATE__COMPLETING;
    record->state = judge(record);
    if (step_wait_status(step->outcome.exit_status, step->outcome.signal) >
        step_wait_status(job->record.worst_step_status, job->record.worst_step_signal)) {
        job->record.worst_step_status = step->outcome.exit_status;
        job->record.worst_step_signal = step->outcome.signal;
        job_mark_changed(core, job);
    }
    if (record->state == JOB_STATE__OUT_OF_MEMORY) {
        job->record.step_ran_out_of_memory = true;
        job_mark_changed(core, job);
    }
    AUTO_ARENA struct arena arena = {0};
    changes_put_step(&core->changes, listing_step_view(record, &arena));
    ties_follow_step(core, job, record);
    drop(core, job, step, was_closing);
}

static void end_share(struct core *core, struct job *job, struct step *step, StepShare *share,
                      int64_t end_ms)
{
    Step *record = step->record;
    allotment_book(job->steps->taken, job->record.placement, record, share, false);
    share->ended = true;
    end_ms = end_ms ? end_ms : core->now_ms;
    record->end_ms = GREATER(record->end_ms, GREATER(end_ms, record->start_ms));
    step_queue_wake(core, job);
    if (--step->open_shares == 0)
        end_step(core, job, step);
    else
        mark_changed(core, step);
}

void steps_reported(struct core *core, struct job *job, uint32_t position, const StepEnded *ended)
{
    struct step *step = step_find(job, ended->step);
    StepShare *share = step ? open_share(step, position) : NULL;
    if (!share)
        return;
    if (ended->outcome) {
        add_outcome(step, ended->outcome);
        job->record.steps_user_cpu_us += ended->outcome->user_cpu_us;
        job->record.steps_system_cpu_us += ended->outcome->system_cpu_us;
        job_mark_changed(core, job);
    } else {
        doom(step->record, JOB_STATE__FAILED);
    }
    if (ended->timed_out && step->record->request->time_limit_s > 0 &&
        step->record->stopping_as == JOB_STATE__PENDING)
        step->record->stopping_as = JOB_STATE__TIMEOUT;
    explain(step, ended->explanation);
    end_share(core, job, step, share, ended->end_ms);
}

void steps_node_ended(struct core *core, struct job *job, const Ended *ended)
{
    uint32_t position = ended->id->position;
    for (size_t i = 0; i < ended->n_steps; i++)
        steps_reported(core, job, position, ended->steps[i]);
    struct step *step = NULL;
    for (uint32_t id = 0; (step = step_next(job, id)); id++) {
        id = step->record->id;
        StepShare *share = open_share(step, position);
        if (!share)
            continue;
        bool lost = ended->cause == END_CAUSE__LOST || ended->cause == END_CAUSE__NEVER_STARTED;
        doom(step->record, lost ? JOB_STATE__NODE_FAIL : JOB_STATE__CANCELLED);
        if (!step->record->finished)
            explain(step, lost && *ended->explanation ? ended->explanation : "its job ended first");
        end_share(core, job, step, share, ended->end_ms);
    }
}

void steps_begin_attempt(Job *record)
{
    record->step_count = record->errand_count = 0;
    record->worst_step_status = record->worst_step_signal = 0;
    record->step_ran_out_of_memory = false;
    record->steps_user_cpu_us = record->steps_system_cpu_us = 0;
}

void steps_follow_job(struct core *core, struct job *job)
{
    JobState as = job->record.stopping_as;
    bool cut_short = as == JOB_STATE__CANCELLED || as == JOB_STATE__REQUEUED ||
                     as == JOB_STATE__TIMEOUT || as == JOB_STATE__NODE_FAIL ||
                     as == JOB_STATE__PREEMPTED;
    for (struct step *step = cut_short ? step_next(job, 0) : NULL; step;
         step = step_next(job, step->record->id + 1)) {
        JobState before = step->record->stopping_as;
        doom(step->record, as == JOB_STATE__NODE_FAIL ? as : JOB_STATE__CANCELLED);
        if (step->record->stopping_as != before)
            mark_changed(core, step);
    }
    step_queue_wake(core, job);
    ties_follow_job(core, job);
}

void steps_remind(struct core *core, const struct job *job, uint32_t position)
{
    AUTO_ARENA struct arena arena = {0};
    struct step_lists lists = {0};
    for (struct step *step = step_next(job, 0); step; step = step_next(job, step->record->id + 1)) {
        if (!open_share(step, position))
            continue;
        if (step->record->state == JOB_STATE__COMPLETING)
            ARENA_PUSH(&arena, lists.closing, lists.closing_count, step->record->id);
        else
            ARENA_PUSH(&arena, lists.open, lists.open_count, step->record->id);
    }
    if (lists.open_count + lists.closing_count > 0)
        orders_send_steps(core, job, position, lists);
}
