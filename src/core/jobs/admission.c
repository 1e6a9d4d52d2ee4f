#include "core/jobs/admission.h"

#include <signal.h>
#include <string.h>

#include "base/duration.h"
#include "core/accounts/bounds.h"
#include "core/accounts/entitlement.h"
#include "core/jobs/parts.h"
#include "core/storage/needs.h"
#include "model/components.h"
#include "model/gpus.h"
#include "model/job.h"
#include "model/limits.h"

/* The end of the year 9999. */
#define LATEST_INSTANT_MS INT64_C(253402300799000)

void applicant_tell(const struct applicant *applicant, struct arena *arena, char *notice)
{
    Submitted *told = applicant->submitted;
    if (told && notice)
        ARENA_PUSH(arena, told->notices, told->n_notices, notice);
}

static enum err_code check_texts(const JobRequest *request, struct err *err)
{
    const struct {
        const char *what;
        const char *text;
    } texts[] = {{"name", request->name},
                 {"account", request->account},
                 {"QOS", request->qos},
                 {"wckey", request->wckey},
                 {"mail address", request->mail_to}};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        if (strlen(texts[i].text) > LIMIT_NAME_BYTES)
            return err_set(err, ERR_TOO_BIG, "the job's %s has %zu bytes, and the limit is %d",
                           texts[i].what, strlen(texts[i].text), LIMIT_NAME_BYTES);
    size_t size = job_request__get_packed_size(request);
    if (size > LIMIT_REQUEST_BYTES)
        return err_set(err, ERR_TOO_BIG, "the job's options have %zu bytes, and the limit is %d",
                       size, LIMIT_REQUEST_BYTES);
    return ERR_NONE;
}

enum err_code admission_check(const JobRequest *request, struct err *err)
{
    if (!request || !request->resources || !request->batch)
        return err_set(err, ERR_INVALID, "the request is incomplete");
    if (request->batch->work_folder[0] != '/')
        return err_set(err, ERR_INVALID, "the working directory '%.200s' is not an absolute path",
                       request->batch->work_folder);
    if (request->time_limit_s < TIME_UNLIMITED || request->time_limit_s > DURATION_LONGEST_S ||
        request->least_time_s < 0 || request->least_time_s > DURATION_LONGEST_S)
        return err_set(err, ERR_TIME_LIMIT, "the time limit is out of range");
    if (request->begin_ms < 0 || request->begin_ms > LATEST_INSTANT_MS ||
        request->deadline_ms < 0 || request->deadline_ms > LATEST_INSTANT_MS)
        return err_set(err, ERR_INVALID, "a begin time or deadline must lie between 1970 and 9999");
    uint32_t signal = GREATER(request->batch->stop_signal, request->batch->suspend_signal);
    if (signal >= NSIG)
        return err_set(err, ERR_INVALID, "there is no signal %u", signal);
    TRY(parts_check(request->resources, err));
    return check_texts(request, err);
}

static enum err_code fill_partitions(const struct site *site, Resources *resources,
                                     struct arena *arena, struct err *err)
{
    if (resources->n_partitions == 0) {
        if (site->default_partition == SITE_NOT_FOUND)
            return err_set(err, ERR_NO_SUCH_PARTITION,
                           "this cluster has no default partition, so the job must name one");
        parts_list_preferred(site, resources, arena);
        for (size_t p = site->default_partition; p < site->partition_count; p++)
            if (site->partitions[p].is_default)
                ARENA_PUSH(arena, resources->partitions, resources->n_partitions,
                           (char *)site->partitions[p].name);
    }
    return ERR_NONE;
}

/* Each later component has its partitions settled as a job would. */
static enum err_code settle_components(struct core *core, const struct applicant *applicant,
                                       const JobRequest *request, struct arena *arena,
                                       struct err *err)
{
    for (size_t i = 1; i < components_count(request->resources); i++) {
        Resources own = component_resources(request->resources, i);
        JobRequest alone = *request;
        alone.resources = &own;
        if (fill_partitions(core->site, &own, arena, err) ||
            entitlement_settle(core, applicant, &alone, arena, err))
            return err_prefix(err, "component %zu", i);
        request->resources->components[i - 1]->partitions = own.partitions;
        request->resources->components[i - 1]->n_partitions = own.n_partitions;
    }
    return ERR_NONE;
}

/* A default is never longer than the job's limits allow. */
static enum err_code fill_time_limit(struct core *core, const Job *record, struct err *err)
{
    JobRequest *request = record->request;
    if (request->time_limit_s)
        return ERR_NONE;
    const struct site_partition *first = NULL;
    TRY(demand_find_partition(core->site, request->resources->partitions[0], &first, err));
    int64_t usual_s = first->default_time_s ? first->default_time_s : first->max_time_s;
    int64_t longest_s =
        parts_longest_s(core->site, request->resources, bounds_longest_s(core, record));
    request->time_limit_s = time_rank(usual_s) > time_rank(longest_s) ? longest_s : usual_s;
    if (request->time_limit_s != TIME_UNLIMITED)
        request->time_limit_s = GREATER(request->time_limit_s, request->least_time_s);
    return ERR_NONE;
}

/* To the longest that its limits and any of its partitions allow, if that is enough for it. */
static enum err_code cut_time_limit(struct core *core, const Job *record, struct err *err)
{
    JobRequest *request = record->request;
    if (request->least_time_s <= 0)
        return ERR_NONE;
    int64_t longest_s = 0;
    for (size_t i = 0; i < request->resources->n_partitions; i++) {
        const struct site_partition *partition = NULL;
        TRY(demand_find_partition(core->site, request->resources->partitions[i], &partition, err));
        longest_s = GREATER(longest_s, time_rank(partition->max_time_s));
    }
    int64_t bound_s =
        parts_longest_s(core->site, request->resources, bounds_longest_s(core, record));
    longest_s = LESSER(longest_s, time_rank(bound_s));
    if (longest_s >= request->least_time_s && longest_s < time_rank(request->time_limit_s))
        request->time_limit_s = longest_s;
    return ERR_NONE;
}

static enum err_code check_deadline(const JobRequest *request, int64_t now_ms, struct err *err)
{
    int64_t room_s = (request->deadline_ms - GREATER(request->begin_ms, now_ms)) / 1000;
    if (!request->deadline_ms || room_s >= GREATER(request->time_limit_s, 1))
        return ERR_NONE;
    if (room_s < 1)
        return err_set(err, ERR_TIME_LIMIT, "its deadline comes before it could start");
    AUTO_BUF struct buf limit = {0};
    AUTO_BUF struct buf room = {0};
    duration_format_full(&limit, request->time_limit_s);
    duration_format_full(&room, room_s);
    return err_set(err, ERR_TIME_LIMIT, "its time limit is %s, and its deadline leaves only %s",
                   limit.data, room.data);
}

enum err_code admission_admit(struct core *core, const struct applicant *applicant,
                              JobRequest *request, struct arena *arena, struct shape **shape,
                              struct err *err)
{
    TRY(admission_check(request, err));
    TRY(fill_partitions(core->site, request->resources, arena, err));
    TRY(parts_settle(core->site, request->resources, arena, err));
    TRY(entitlement_settle(core, applicant, request, arena, err));
    TRY(settle_components(core, applicant, request, arena, err));
    Job record = JOB__INIT;
    record.owner = (Owner *)applicant->owner;
    record.request = request;
    TRY(fill_time_limit(core, &record, err));
    TRY(cut_time_limit(core, &record, err));
    for (size_t i = 0; i < request->resources->n_chunks; i++)
        TRY(gpus_settle(request->resources->chunks[i], arena, err));
    TRY(check_deadline(request, core->now_ms, err));
    TRY(bounds_check_queued(core, &record, applicant->tasks, applicant->job, err));
    return needs_get_shape(core, applicant, &record, arena, shape, err);
}
