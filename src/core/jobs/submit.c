#include "core/jobs/submit.h"

#include <string.h>

#include "core/access/permission.h"
#include "core/accounts/condos.h"
#include "core/fleet/maintenance.h"
#include "core/jobs/admission.h"
#include "core/jobs/blobs.h"
#include "core/jobs/dependencies.h"
#include "core/jobs/dispatch.h"
#include "core/jobs/jobs.h"
#include "core/jobs/predecessors.h"
#include "core/jobs/resource_names.h"
#include "core/jobs/screening.h"
#include "core/reservations/reserved_jobs.h"
#include "core/steps/ties.h"
#include "core/storage/job_paths.h"
#include "core/storage/mounts.h"
#include "core/storage/quotas.h"
#include "core/storage/staging_paths.h"
#include "model/components.h"
#include "model/limits.h"
#include "model/software.h"
#include "model/wire.h"

static enum err_code check_payload(Payload *payload, struct err *err)
{
    static const struct {
        const char *what;
        size_t limit;
        bool is_list;
    } parts[PAYLOAD_PARTS] = {{"script", LIMIT_SCRIPT_BYTES, false},
                              {"environment", LIMIT_ENVIRONMENT_BYTES, true},
                              {"argument list", LIMIT_ARGUMENT_BYTES, true}};
    if (!payload || payload->script.len == 0)
        return err_set(err, ERR_INVALID, "the job has no script");
    for (size_t i = 0; i < PAYLOAD_PARTS; i++) {
        const ProtobufCBinaryData *part = payload_part(payload, i);
        if (part->len > parts[i].limit)
            return err_set(err, ERR_TOO_BIG, "the job's %s has %zu bytes, and the limit is %zu",
                           parts[i].what, part->len, parts[i].limit);
        if (parts[i].is_list && part->len > 0 && part->data[part->len - 1] != '\0')
            return err_set(err, ERR_INVALID, "the job's %s is malformed", parts[i].what);
    }
    return ERR_NONE;
}

static enum err_code check_interactive(const Submit *submit, struct err *err)
{
    if (submit->payload && payload__get_packed_size(submit->payload) > 0)
        return err_set(err, ERR_INVALID, "an interactive job cannot have a script");
    if (*submit->array_tasks)
        return err_set(err, ERR_BAD_ARRAY, "an interactive job cannot be an array");
    return ERR_NONE;
}

static ArrayPart *describe_array(uint64_t id, const struct indexset *tasks, uint32_t throttle,
                                 struct arena *arena)
{
    ArrayPart *part = wire_new(arena, &array_part__descriptor);
    part->id = id;
    part->throttle = throttle;
    part->first = tasks->runs[0].first;
    part->last = tasks->runs[tasks->run_count - 1].last;
    part->step = tasks->run_count == 1 ? tasks->runs[0].step : 1;
    part->count = (uint32_t)indexset_count(tasks);
    return part;
}

static enum err_code pass_reservations(struct core *core, const struct caller *caller,
                                       const struct applicant *applicant, const JobRequest *request,
                                       const struct demand *demand, struct arena *arena,
                                       struct err *err)
{
    TRY(reserved_job_admit(core, caller, caller->identity, request, demand, err));
    applicant_tell(applicant, arena, reserved_job_notice(core, request, demand, arena));
    applicant_tell(applicant, arena, maintenance_notice(core, request, demand, arena));
    return ERR_NONE;
}

/* Makes a checked copy, with what the command could not know of the site and the user. */
static enum err_code complete_request(const struct core *core, const struct caller *caller,
                                      const Submit *submit, struct arena *arena,
                                      Submitted *submitted, JobRequest **request, struct err *err)
{
    *request = wire_copy(arena, submit->request);
    Batch *batch = *request ? (*request)->batch : NULL;
    if (!batch)
        return err_set(err, ERR_INVALID, "the request is incomplete");
    if (batch->dialect != DIALECT__SLURM && !*batch->work_folder)
        batch->work_folder = *caller->identity->home ? caller->identity->home : "/";
    TRY(admission_check(*request, err));
    if ((*request)->errand)
        return err_set(err, ERR_DENIED, "only Drover itself starts an errand");
    if (submit->either_pbs && core->site->dialect != DIALECT__GRID_ENGINE)
        batch->dialect = core->site->dialect;
    if (batch->dialect != DIALECT__SLURM || batch->written_in != DIALECT__SLURM)
        batch->cluster = submitted->cluster;
    return resource_names_apply(core->site, *request, arena, &submitted->notices,
                                &submitted->n_notices, err);
}

static enum err_code pass_storage(const struct core *core, const struct caller *caller,
                                  const Submit *submit, JobRequest *request, struct arena *arena,
                                  Submitted *submitted, struct err *err)
{
    const Footprint *sent = submit->footprint;
    if (sent && *sent->unanswered && core->site->filesystem_count > 0)
        ARENA_PUSH(arena, submitted->notices, submitted->n_notices,
                   arena_printf(arena,
                                "%.200s does not answer here, so its links were not followed",
                                sent->unanswered));
    if (request->interactive)
        mounts_list_variables(core, caller->identity, submitted, arena);
    if (request->staging)
        TRY(staging_paths_admit(core, caller->identity, *submit->array_tasks, request, arena, err));
    return job_paths_keep(core, sent, caller->identity, request->batch, arena, err);
}

/* The core looks up no names, so another group than the caller's own is shown by its number. */
static enum err_code choose_owner(const Owner *caller, const Submit *submit, struct arena *arena,
                                  Owner **owner, struct err *err)
{
    *owner = (Owner *)caller;
    if (*submit->as_user && strcmp(submit->as_user, caller->user_name) != 0)
        return err_set(err, ERR_DENIED, "%s cannot run a job as %.60s", caller->user_name,
                       submit->as_user);
    if (!submit->has_gid || submit->gid == caller->gid)
        return ERR_NONE;
    *owner = wire_copy(arena, caller);
    (*owner)->gid = submit->gid;
    (*owner)->group_name = arena_printf(arena, "%u", submit->gid);
    for (size_t i = 0; i < caller->n_groups; i++) {
        if (caller->groups[i] == submit->gid) {
            (*owner)->groups[i] = caller->gid;
            return ERR_NONE;
        }
    }
    return err_set(err, ERR_DENIED, "%s is not in the group with the id %u", caller->user_name,
                   submit->gid);
}

static enum err_code read_tasks(const char *text, const JobRequest *request, struct indexset *tasks,
                                struct err *err)
{
    if (!*text)
        return ERR_NONE;
    if (strlen(text) > LIMIT_REQUEST_BYTES)
        return err_set(err, ERR_TOO_BIG, "the list of tasks has %zu bytes, and the limit is %d",
                       strlen(text), LIMIT_REQUEST_BYTES);
    if (request->resources->n_components)
        return err_set(err, ERR_BAD_ARRAY, "a heterogeneous job cannot be an array");
    return indexset_parse(tasks, text, err);
}

/* For a job that has passed every check, since it stores the script. */
static void complete_record(struct core *core, const struct caller *caller, const Submit *submit,
                            const struct indexset *tasks, struct arena *arena, Job *record)
{
    record->hold = submit->hold ? HOLD__BY_USER : HOLD__NOT_HELD;
    record->held_by_uid = submit->hold ? caller->identity->uid : 0;
    record->submit_ms = core->now_ms;
    record->payload_hashes = submit->request->interactive
                                 ? wire_new(arena, &payload__descriptor)
                                 : blobs_put(core->blobs, submit->payload, &core->changes, arena);
    if (tasks->run_count > 0)
        record->array = describe_array(record->id, tasks, submit->array_throttle, arena);
}

static void enqueue(struct core *core, Job *record, struct indexset *tasks, struct shape *shape)
{
    core->next_job_id += GREATER(components_count(record->request->resources), 1);
    struct job *job = job_add(core, record, tasks);
    job->entry.shape = shape;
    job_index(core, job);
    statistics_note_submission(core, job);
    ties_expect(core, job, TIE_WHOLE_JOB, TIE_FIRST_CALL);
    core_log(core, LOG_LEVEL_INFO, record->id, "submitted by %s", record->owner->user_name);
}

enum err_code submit_job(struct core *core, const struct caller *caller, const Submit *submit,
                         struct arena *arena, Submitted *submitted, struct err *err)
{
    submitted->cluster = arena_strdup(arena, core->site->cluster);
    submitted->site_dialect = core->site->dialect;
    if (submit->unless_grid_engine && core->site->dialect == DIALECT__GRID_ENGINE)
        return ERR_NONE;
    if (core->alarm.code && !submit->test_only) {
        *err = core->alarm;
        return err->code;
    }
    condos_catch_up(core, caller->roster);
    Owner *owner = NULL;
    TRY(choose_owner(caller->identity, submit, arena, &owner, err));
    Job record = JOB__INIT;
    TRY(complete_request(core, caller, submit, arena, submitted, &record.request, err));
    TRY(submit->request->interactive ? check_interactive(submit, err)
                                     : check_payload(submit->payload, err));
    AUTO_INDEXSET struct indexset tasks = {0};
    TRY(read_tasks(submit->array_tasks, record.request, &tasks, err));

    TRY(screening_pass(core->site, caller, 0, caller->identity, &record.request, arena, err));
    screenings_list_notices(caller->screenings, arena, &submitted->notices, &submitted->n_notices);
    TRY(pass_storage(core, caller, submit, record.request, arena, submitted, err));
    if (record.request->nice < 0 || record.request->priority)
        TRY(permission_check(caller, OPERATION_RAISE_PRIORITY, NULL, err));
    const SoftwareStack *stack = NULL;
    TRY(software_find_stack(core->site->settings->software, record.request->batch->software_stack,
                            &stack, err));
    struct shape *shape = NULL;
    struct successor successor = {caller->identity, 0, tasks.run_count ? tasks.runs->step : 0};
    TRY(dependencies_admit(core, predecessors_find(core, submit->dependencies, successor, arena),
                           arena, &record.dependencies, err));
    struct applicant applicant = {
        caller->identity, caller->roster,          GREATER(indexset_count(&tasks), 1), NULL,
        submitted,        caller->is_administrator};
    TRY(admission_admit(core, &applicant, record.request, arena, &shape, err));
    if (pass_reservations(core, caller, &applicant, record.request, shape_demand(shape), arena,
                          err)) {
        queue_release_shape(core->queue, shape);
        return err->code;
    }
    submitted->job_id = record.id = core->next_job_id;
    record.owner = owner;
    quotas_warn(core, &record, arena, submitted);
    if (submit->test_only) {
        enum err_code code =
            dispatch_forecast(core, caller->outlook, &record, shape, arena, submitted, err);
        queue_release_shape(core->queue, shape);
        return code;
    }
    complete_record(core, caller, submit, &tasks, arena, &record);
    enqueue(core, &record, &tasks, shape);
    return ERR_NONE;
}
