#include "core/core.h"

#include "base/time_units.h"
#include "core/access/passes.h"
#include "core/access/trust.h"
#include "core/accounts/accounting.h"
#include "core/accounts/condos.h"
#include "core/accounts/usage.h"
#include "core/answers.h"
#include "core/audit/archive.h"
#include "core/fleet/assets.h"
#include "core/fleet/upkeep.h"
#include "core/jobs/blobs.h"
#include "core/jobs/crontabs.h"
#include "core/jobs/dispatch.h"
#include "core/jobs/interner.h"
#include "core/jobs/jobs.h"
#include "core/jobs/review.h"
#include "core/jobs/user_jobs.h"
#include "core/jobs/waiters.h"
#include "core/jobs/watch.h"
#include "core/listing/shelves.h"
#include "core/nodes/berths.h"
#include "core/nodes/nodes.h"
#include "core/reservations/reservations.h"
#include "core/steps/step_queue.h"
#include "core/steps/steps.h"
#include "core/steps/ties.h"
#include "core/storage/errands.h"
#include "core/storage/quotas.h"
#include "core/storage/scheduled_runs.h"
#include "core/storage/transfers.h"
#include "core/why/outlook.h"
#include "model/limits.h"

enum {
    MOST_STARTS_A_SLICE = 256,
    MOST_CHORES_A_SLICE = 300,
};

struct core *core_new(const struct site *site, struct core_sink sink)
{
    struct core *core = xmalloc(sizeof *core);
    *core = (struct core){
        .site = site,
        .sink = sink,
        .worked_ms = INT64_MAX, /* the clock may have gone back since the store was written */
        .next_job_id = 1,
        .users = user_jobs_new_index(),
        .arrays = g_hash_table_new(g_int64_hash, g_int64_equal),
        .timers = g_tree_new(review_compare_timers),
        .ended = g_tree_new(review_compare_timers),
        .changed_jobs = g_array_new(false, false, sizeof(uint64_t)),
        .interner = interner_new(),
        .blobs = blobs_new(),
        .pool = pool_new(site),
        .resuming = g_ptr_array_new(),
        .watches = watches_new(),
        .waiters = g_hash_table_new(g_int64_hash, g_int64_equal),
        .answers = answers_new(),
        .step_queue = step_queue_new(),
        .ties = ties_new(),
        .trust = trust_new(),
        .crontabs = crontabs_new(),
        .passes = passes_new(),
        .quotas = quotas_new(),
        .errands = errand_posts_new(site),
        .transfers = transfers_new(),
        .condos = condos_new(site),
        .archive = ARCHIVE_MARKS__INIT,
        .accounting = accounting_new(site),
    };
    core->queue = queue_new(core->pool);
    if (sink.is_live)
        queue_set_pace(core->queue, PACE_LIVE);
    nodes_init(core);
    berths_init(core);
    assets_init(core);
    upkeep_init(core);
    reservations_init(core);
    scheduled_runs_init(core);
    return core;
}

void core_free(struct core *core)
{
    if (!core)
        return;
    waiters_remove_all(core);
    step_queue_free(core);
    ties_free(core->ties);
    jobs_free(core);
    nodes_free(core);
    outlook_drop_stale(core, true);
    queue_free(core->queue);
    accounting_free(core->accounting);
    reservations_free(core);
    upkeep_free(core);
    berths_free(core);
    g_hash_table_destroy(core->users);
    g_array_unref(core->changed_jobs);
    g_hash_table_destroy(core->arrays);
    g_tree_destroy(core->ended);
    g_tree_destroy(core->timers);
    interner_free(core->interner);
    blobs_free(core->blobs);
    pool_free(core->pool);
    g_ptr_array_free(core->resuming, true);
    watches_free(core->watches);
    g_hash_table_destroy(core->waiters);
    answers_free(core->answers);
    shelves_free(core);
    trust_free(core->trust);
    crontabs_free(core->crontabs);
    passes_free(core->passes);
    quotas_free(core->quotas);
    scheduled_runs_free(core);
    transfers_free(core->transfers);
    errand_posts_free(core->errands);
    condos_free(core->condos);
    assets_free(core);
    changes_free(&core->changes);
    free(core);
}

void core_set_time(struct core *core, int64_t now_ms)
{
    core->now_ms = now_ms;
    queue_set_time(core->queue, now_ms);
}

void core_prolong_answers(struct core *core)
{
    answers_keep_until(core->answers, core->now_ms + INT64_C(2000) * CALL_PATIENCE_S);
}

void core_set_alarm(struct core *core, const struct err *alarm)
{
    core->alarm = alarm->code ? *alarm : (struct err){0};
}

void core_log(const struct core *core, enum log_level level, uint64_t job_id, const char *format,
              ...)
{
    if (!core->sink.log)
        return;
    AUTO_BUF struct buf text = {0};
    va_list values;
    va_start(values, format);
    buf_vprintf(&text, format, values);
    va_end(values);
    core->sink.log(core->sink.context, level, job_id, buf_text(&text));
}

static bool do_one_chore(struct core *core)
{
    struct job *job = review_first_timer(core);
    if (job && job->wake_ms <= core->now_ms) {
        review_wake(core, job);
        watches_settle(core->watches, core);
        return true;
    }
    if (ties_work(core) || step_queue_work(core)) {
        watches_settle(core->watches, core);
        return true;
    }
    return false;
}

/* A pause is a duration, and must not grow by the step. A begin time is an instant, and holds. */
static void follow_clock_back(struct core *core)
{
    int64_t latest_ms = core->now_ms + REQUEUE_PAUSE_S * INT64_C(1000);
    JOBS_FOR_EACH (job, &core->jobs) {
        if (job->record.state != JOB_STATE__PENDING)
            continue;
        if (job->record.not_before_ms > latest_ms) {
            job->record.not_before_ms = latest_ms;
            job_touch(core, job);
        } else if (job->record.request->begin_ms > core->now_ms || job->record.dependencies) {
            review(core, job);
        }
    }
}

bool core_work(struct core *core)
{
    if (core->now_ms < core->worked_ms)
        follow_clock_back(core);
    accounting_work(core, core->now_ms < core->worked_ms && core->worked_ms != INT64_MAX);
    core->worked_ms = core->now_ms;
    assets_work(core);
    reservations_work(core);
    upkeep_work(core);

    /* Timers come first, so that nothing starts past its deadline or ahead of its turn. */
    for (size_t done = 0; do_one_chore(core); done++)
        if (done >= MOST_CHORES_A_SLICE)
            return true;
    bool more = tidying_work(core);
    scheduled_runs_work(core);
    transfers_work(core);
    more |= dispatch(core, MOST_STARTS_A_SLICE);
    watches_settle(core->watches, core);
    outlook_drop_stale(core, false);
    return step_queue_work(core) || more;
}

int64_t core_next_wake_ms(const struct core *core)
{
    const struct job *first = review_first_timer(core);
    int64_t wake_ms = sooner_ms(tidying_next_due_ms(core), ties_next_due_ms(core->ties));
    wake_ms = sooner_ms(wake_ms, accounting_next_due_ms(core->accounting));
    if (!core->alarm.code)
        wake_ms = sooner_ms(wake_ms, queue_next_wake_ms(core->queue));
    wake_ms = sooner_ms(wake_ms, core->reservations->next_ms);
    wake_ms = sooner_ms(wake_ms, upkeep_next_wake_ms(core));
    wake_ms = sooner_ms(wake_ms, scheduled_runs_next_wake_ms(core));
    wake_ms = sooner_ms(wake_ms, transfers_next_wake_ms(core));
    wake_ms = sooner_ms(wake_ms, core->assets->next_ms);
    return sooner_ms(wake_ms, first ? first->wake_ms : 0);
}

struct changes *core_next_changes(struct core *core)
{
    return &core->changes;
}

const struct changes *core_changes_so_far(struct core *core)
{
    jobs_store(core);
    steps_store(core);
    return &core->changes;
}

void core_take_changes(struct core *core, struct changes *changes)
{
    core_changes_so_far(core);
    usage_store(core);
    tidying_note_commit(&core->tidying, core->changes.count);
    *changes = core->changes;
    core->changes = (struct changes){0};
    changes->totals = (struct totals){
        .next_job_id = core->next_job_id,
        .live_jobs = core->jobs.count,
        .open_steps = core->open_steps,
        .records = berths_record_count(core) + scheduled_runs_record_count(core) +
                   archive_record_count(core) + assets_record_count(core) +
                   blobs_count(core->blobs) + core->node_records + answers_count(core->answers) +
                   trust_count(core->trust) + crontabs_count(core->crontabs) +
                   quotas_record_count(core->quotas) + accounting_record_count(core->accounting) +
                   core->upkeep->advisories->len + core->reservations->stored +
                   condos_record_count(core->condos) + passes_count(core->passes),
    };
}
