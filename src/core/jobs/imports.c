#include "core/jobs/imports.h"

#include <inttypes.h>

#include "core/accounts/associations.h"
#include "core/accounts/usage.h"
#include "core/audit/audit.h"
#include "core/jobs/jobs.h"
#include "model/account.h"
#include "model/limits.h"
#include "model/past.h"
#include "model/wire.h"

static enum err_code check(const ImportHistory *import, struct err *err)
{
    if (import->next_job_id > PAST_LARGEST_ID + 1)
        return err_set(err, ERR_INVALID, "the next job id is out of range");
    size_t nodes = 0;
    for (size_t i = 0; i < import->n_jobs; i++) {
        size_t own = 0;
        if (past_check(import->jobs[i], &own, err))
            return err_prefix(err, "job %" PRIu64, import->jobs[i]->id);
        nodes += own;
        if (i == PAST_MOST_JOBS || nodes > PAST_MOST_NODES)
            return err_set(err, ERR_TOO_BIG, "one call takes at most %d jobs, on %d nodes in all",
                           PAST_MOST_JOBS, PAST_MOST_NODES);
    }
    return ERR_NONE;
}

/* Gives false if the job's account is unknown. */
static bool charge(struct core *core, Job *job, struct arena *arena)
{
    const struct tree *tree = accounting_tree(core);
    JobRequest *request = job->request;
    const struct branch *branch = tree->has_accounts ? tree_find(tree, request->account) : NULL;
    if (branch) {
        if (!*request->qos)
            request->qos = NORMAL_QOS;
        /* The log does not tell through which group a user is a member, so that stays as it is. */
        const struct association *association = associations_get(
            core->accounting->associations, branch->record->name, job->owner->user_name);
        request->member_group = arena_strdup(arena, association->stored.group);
    }
    if (job->placement) {
        AUTO_FREE Billing *billing = usage_billing(core, job);
        job->billing = billing ? wire_copy(arena, billing) : NULL;
        usage_keep(core, job);
    }
    return branch || !tree->has_accounts;
}

static bool follows(const PastJob *past, const Job *earlier)
{
    int order = COMPARE(past->submit_ms, earlier->submit_ms);
    return (order ? order > 0 : past->end_ms > earlier->end_ms) &&
           earlier->attempt < LIMIT_RESTARTS;
}

/* `latest` has the last attempt of each id. */
static void take(struct core *core, const PastJob *past, GHashTable *latest, struct arena *arena,
                 HistoryImported *result)
{
    const Job *earlier = g_hash_table_lookup(latest, &past->id);
    if (job_find(core, past->id) || (earlier && !earlier->imported)) {
        ARENA_PUSH(arena, result->clashes, result->n_clashes, past->id);
        return;
    }
    if (earlier && !follows(past, earlier)) {
        result->known++;
        return;
    }
    Job *job = past_record(past, arena);
    job->attempt = earlier ? earlier->attempt + 1 : 0;
    result->strays += !charge(core, job, arena);
    changes_put_job(&core->changes, job);
    changes_retire_job(&core->changes, job);
    g_hash_table_insert(latest, &job->id, job);
    core->next_job_id = GREATER(core->next_job_id, GREATER(past->id, past->array_id) + 1);
    result->added++;
}

enum err_code imports_apply(struct core *core, const ImportHistory *import, const JobList *recalled,
                            struct arena *arena, HistoryImported **result, struct err *err)
{
    TRY(check(import, err));
    HistoryImported *done = *result = wire_new(arena, &history_imported__descriptor);
    /* An import that came after the history was read would have its jobs charged again. */
    done->turn = core->import_turn;
    done->out_of_turn = import->turn != core->import_turn;
    if (done->out_of_turn)
        return ERR_NONE;

    uint64_t former_next_id = core->next_job_id;
    g_autoptr(GHashTable) latest = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (size_t i = 0; recalled && i < recalled->n_jobs; i++)
        g_hash_table_insert(latest, &recalled->jobs[i]->id, recalled->jobs[i]);
    for (size_t i = 0; i < import->n_jobs; i++)
        take(core, import->jobs[i], latest, arena, done);
    done->next_job_id = core->next_job_id = GREATER(core->next_job_id, import->next_job_id);
    if (done->added || core->next_job_id != former_next_id) {
        done->turn = ++core->import_turn;
        audit_note(core, "history import", core->site->cluster,
                   arena_printf(arena, "jobs=%u next_id=%" PRIu64, done->added, done->next_job_id));
    }
    return ERR_NONE;
}
