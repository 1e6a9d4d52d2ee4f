#include "core/storage/transfers.h"

#include <inttypes.h>

#include "core/jobs/jobs.h"
#include "core/storage/errands.h"
#include "core/storage/staging.h"
#include "core/storage/staging_paths.h"

enum {
    MOST_STARTS_A_SLICE = 64,
    MOST_TASKS_AHEAD =
        64, /* of an array with no throttle, that are staged in and have not started */
};

/* Jobs of which, if the first cannot start, none can. */
struct convoy {
    char *key;
    Errand__Kind kind;
    filesystem_set needs;
    bool is_task_by_task;
    GSequence *jobs;
};

struct transfers {
    GHashTable *by_key;
    GHashTable *places; /* by job: where it is in its convoy */
    GQueue turns;
    int64_t wake_ms; /* 0 for never */
};

static void free_convoy(void *pointer)
{
    struct convoy *convoy = pointer;
    g_sequence_free(convoy->jobs);
    free(convoy->key);
    free(convoy);
}

struct transfers *transfers_new(void)
{
    struct transfers *transfers = xcalloc(1, sizeof *transfers);
    transfers->by_key = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_convoy);
    transfers->places = g_hash_table_new(NULL, NULL);
    return transfers;
}

void transfers_free(struct transfers *transfers)
{
    g_queue_clear(&transfers->turns);
    g_hash_table_destroy(transfers->by_key);
    g_hash_table_destroy(transfers->places);
    free(transfers);
}

static int compare_jobs(const void *a, const void *b, UNUSED void *context)
{
    return jobs_compare_ids(a, b);
}

void transfers_add(struct core *core, struct job *job, Errand__Kind kind)
{
    const Job *record = &job->record;
    const Staging *staging = record->request->staging;
    filesystem_set needs = staging_paths_needs(core, record->owner, staging, kind);
    bool is_task_by_task =
        job->member && kind == ERRAND__KIND__STAGE_IN && staging_paths_vary(staging);
    AUTO_FREE char *key = xasprintf("%u %d %" PRIx64 " %" PRIu64, record->owner->uid, (int)kind,
                                    needs, is_task_by_task ? job_serial(job) : 0);
    struct convoy *convoy = g_hash_table_lookup(core->transfers->by_key, key);
    if (!convoy) {
        convoy = xmalloc(sizeof *convoy);
        *convoy = (struct convoy){xstrdup(key), kind, needs, is_task_by_task, g_sequence_new(NULL)};
        g_hash_table_insert(core->transfers->by_key, convoy->key, convoy);
        g_queue_push_tail(&core->transfers->turns, convoy);
    }
    g_hash_table_insert(core->transfers->places, job,
                        g_sequence_insert_sorted(convoy->jobs, job, compare_jobs, NULL));
    transfers_look_again(core);
}

void transfers_withdraw(struct core *core, const struct job *job)
{
    void *place = NULL;
    if (g_hash_table_steal_extended(core->transfers->places, job, NULL, &place))
        g_sequence_remove(place);
}

void transfers_look_again(struct core *core)
{
    if (!g_queue_is_empty(&core->transfers->turns))
        core->transfers->wake_ms = core->now_ms;
}

/* So that a long array does not fill the file system with the input of tasks that are far off. */
static bool is_far_ahead(const struct core *core, const struct membership *member)
{
    const struct array *array = member->array;
    size_t ahead = array->queued + (size_t)g_sequence_get_length(array->throttled);
    const GPtrArray *running = errands_running(core);
    for (guint i = 0; i < running->len; i++) {
        const Errand *errand = ((const struct job *)running->pdata[i])->record.request->errand;
        const struct job *served = job_find(core, errand->job_id);
        ahead +=
            errand->kind == ERRAND__KIND__STAGE_IN && served && job_serial(served) == array->id;
    }
    return ahead >= (member->part.throttle ? member->part.throttle : MOST_TASKS_AHEAD);
}

/* `nodeless` has the needs for which this pass has found no node. */
static bool start_first(struct core *core, const struct convoy *convoy, GHashTable *nodeless)
{
    struct job *job = g_sequence_get(g_sequence_get_begin_iter(convoy->jobs));
    if (g_hash_table_contains(nodeless, &convoy->needs) ||
        (convoy->is_task_by_task && is_far_ahead(core, job->member)))
        return false;
    size_t node = errands_pick_node(core, convoy->needs, true);
    if (node == SITE_NOT_FOUND) {
        g_hash_table_add(nodeless, g_memdup2(&convoy->needs, sizeof convoy->needs));
        return false;
    }
    if (convoy->is_task_by_task)
        job = job_split_first_task(core, job);
    staging_send_errand(core, job, convoy->kind, convoy->needs, node);
    return true;
}

void transfers_work(struct core *core)
{
    struct transfers *transfers = core->transfers;
    if (!transfers->wake_ms || transfers->wake_ms > core->now_ms)
        return;
    g_autoptr(GHashTable) nodeless =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    size_t started = 0;
    GList *next = NULL;
    for (GList *link = transfers->turns.head; link && started < MOST_STARTS_A_SLICE; link = next) {
        struct convoy *convoy = link->data;
        next = link->next;
        if (g_sequence_is_empty(convoy->jobs)) {
            g_queue_delete_link(&transfers->turns, link);
            g_hash_table_remove(transfers->by_key, convoy->key);
        } else if (!core->alarm.code && start_first(core, convoy, nodeless)) {
            started++;
            g_queue_unlink(&transfers->turns, link);
            g_queue_push_tail_link(&transfers->turns, link);
            next = next ? next : link;
        }
    }
    transfers->wake_ms = core->now_ms + (started == MOST_STARTS_A_SLICE ? 0 : ERRANDS_PATIENCE_MS);
    if (g_queue_is_empty(&transfers->turns))
        transfers->wake_ms = 0;
}

int64_t transfers_next_wake_ms(const struct core *core)
{
    return core->transfers->wake_ms;
}
