/* loading.c - building a core from what the store has. */
#include <inttypes.h>
#include <string.h>

#include "core/access/passes.h"
#include "core/access/trust.h"
#include "core/accounts/accounting.h"
#include "core/accounts/condos.h"
#include "core/answers.h"
#include "core/audit/archive.h"
#include "core/fleet/advisories.h"
#include "core/fleet/assets.h"
#include "core/fleet/repairs.h"
#include "core/jobs/blobs.h"
#include "core/jobs/crontabs.h"
#include "core/jobs/holdings.h"
#include "core/jobs/jobs.h"
#include "core/jobs/lifecycle.h"
#include "core/jobs/review.h"
#include "core/jobs/watch.h"
#include "core/nodes/berths.h"
#include "core/nodes/nodes.h"
#include "core/reservations/reservations.h"
#include "core/steps/ties.h"
#include "core/storage/mounts.h"
#include "core/storage/needs.h"
#include "core/storage/quotas.h"
#include "core/storage/scheduled_runs.h"
#include "model/job.h"
#include "model/wire.h"
#include "model/wire_fields.h"
#include "sched/demand/reach.h"

enum err_code core_load_record(struct core *core, enum record_kind kind, struct bytes name,
                               struct bytes body, struct err *err)
{
    switch (kind) {
    case RECORD_BLOB:
        return blobs_load(core->blobs, name, err);
    case RECORD_NODE:
        return nodes_load(core, body, err);
    case RECORD_ENROLMENT:
        return trust_load(core->trust, body, err);
    case RECORD_CONDO_MEMBER:
        return condos_load(core->condos, body, err);
    case RECORD_RESERVATION:
        return reservations_load(core, body, err);
    case RECORD_ARCHIVE_MARKS:
        return archive_load(core, body, err);
    case RECORD_FAULT:
        return repairs_load(core, body, err);
    case RECORD_ASSET:
        return assets_load(core, body, err);
    case RECORD_ADVISORY:
        return advisories_load(core, body, err);
    case RECORD_SPACE:
        return quotas_load(core, body, err);
    case RECORD_SCHEDULED_RUN:
        return scheduled_runs_load(core, body, err);
    case RECORD_ALLOCATION:
        return berths_load(core, body, err);
    case RECORD_PASS:
        return passes_load(core->passes, body, err);
    case RECORD_CRONTAB:
        return crontabs_load(core, body, err);
    case RECORD_ANSWER:
        return answers_load(core->answers, name, body, err);
    case RECORD_ACCOUNT:
    case RECORD_MEMBER:
    case RECORD_USER:
    case RECORD_QOS:
    case RECORD_USAGE:
    case RECORD_SPENDING:
        return accounting_load(core->accounting, kind, body, err);
    default:
        return err_set(err, ERR_DAMAGED, "the store has a record of the unknown kind %d", kind);
    }
}

/* However a path below it is spelt, the last part of the root is in it. */
static bool may_lead_below(struct bytes request, const char *root)
{
    const char *slash = strrchr(root, '/');
    const char *last = slash ? slash + 1 : root;
    return memmem(request.data, request.length, last, strlen(last));
}

/* Whether the job may have a path on a file system that was declared after it was submitted. */
static bool may_need_more(const struct core *core, const struct job *job, struct bytes request)
{
    const struct site *site = core->site;
    filesystem_set known = 0;
    struct err err;
    if (reach_find_needed(site, job->record.request->resources, &known, &err))
        return false;
    for (size_t i = 0; i < site->filesystem_count; i++) {
        const FileSystem *filesystem = site->filesystems[i].record;
        if (known & FILESYSTEM_BIT(i))
            continue;
        const char *real_path = mounts_real_path(core, i);
        if (may_lead_below(request, filesystem->path) ||
            (real_path && may_lead_below(request, real_path)))
            return true;
        for (size_t k = 0; k < filesystem->n_other_paths; k++)
            if (may_lead_below(request, filesystem->other_paths[k]))
                return true;
    }
    return false;
}

static void follow_site(struct core *core, struct job *job, struct arena *arena)
{
    JobRequest request = *job->record.request;
    request.resources = needs_follow_site(core, job_record(job, arena), arena)->request->resources;
    job_set_request(core, job, &request);
}

static bool is_sound(const struct core *core, const Job *record, struct indexset *tasks)
{
    struct err err;
    bool placed = record->placement && record->placement->n_shares > 0;
    return record->id && record->payload_hashes && !job_find(core, record->id) &&
           (placed || !job_state_is_active(record->state)) &&
           !(record->array && indexset_parse(tasks, record->array->tasks, &err));
}

/* The owner and the request are most of a record, and have mostly been seen before. */
enum err_code core_load_job(struct core *core, struct bytes packed, struct err *err)
{
    struct wire_field parts[] = {{JOB_OWNER_FIELD}, {JOB_REQUEST_FIELD}};
    AUTO_BUF struct buf rest = {0};
    AUTO_ARENA struct arena arena = {0};
    const Job *record = wire_take_fields(packed, parts, COUNT_OF(parts), &rest)
                            ? wire_unpack(&arena, &job__descriptor, rest.data, rest.len)
                            : NULL;
    AUTO_INDEXSET struct indexset tasks = {0};
    if (!record || !parts[0].value.data || !is_sound(core, record, &tasks))
        return err_set(err, ERR_DAMAGED, "the record of job %" PRIu64 " is malformed",
                       record ? record->id : 0);
    struct job *job = job_add_packed(core, record, parts[0].value, parts[1].value, &tasks);
    if (!job)
        return err_set(err, ERR_DAMAGED,
                       "the request, script or environment of job %" PRIu64 " is missing",
                       record->id);
    if (may_need_more(core, job, parts[1].value))
        follow_site(core, job, &arena);
    if (review_is_unfit(record->reason))
        job_explain(job, "");
    job_index_unreviewed(core, job);
    if (record->state != JOB_STATE__PENDING)
        review(core, job);
    ties_expect(core, job, TIE_WHOLE_JOB, TIE_RETURN);
    return ERR_NONE;
}

static void give_up_vanished_nodes(struct core *core, struct job *job)
{
    const Job *record = &job->record;
    for (uint32_t i = 0; job_state_is_active(record->state) && i < record->placement->n_shares; i++)
        if (!record->placement->shares[i]->ended && !job_node(core, job, i))
            lifecycle_give_up(core, job, i, END_CAUSE__LOST,
                              "its node is no longer in the site file");
}

void core_finish_loading(struct core *core, uint64_t next_job_id)
{
    core->next_job_id = GREATER(next_job_id, 1);
    reservations_finish_loading(core);
    g_autoptr(GHashTable) round = review_new_round();
    JOBS_FOR_EACH (job, &core->jobs) {
        holdings_learn(core, &job->record);
        give_up_vanished_nodes(core, job);
        if (job->member || job->record.state == JOB_STATE__PENDING)
            review_in_round(core, job, round); /* now that its array and namesakes are known */
    }
    watches_settle(core->watches, core);
}
