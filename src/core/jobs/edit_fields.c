#include "core/jobs/edit_fields.h"

#include <string.h>

#include "base/duration.h"
#include "base/strlist.h"
#include "core/access/permission.h"
#include "core/jobs/dependencies.h"
#include "core/jobs/jobs.h"
#include "core/jobs/parts.h"
#include "core/jobs/predecessors.h"
#include "core/jobs/resource_names.h"
#include "model/job.h"
#include "model/limits.h"
#include "model/request_member.h"
#include "model/wire.h"

struct field;
typedef enum err_code edit_fn(struct job_draft *draft, const struct field *field,
                              const JobEdit *edit, struct err *err);

struct field {
    edit_fn *apply;
    enum request_part part;
    size_t offset;
    bool while_running;
};

static void *slot_of(const struct job_draft *draft, const struct field *field)
{
    return request_member(draft->request, field->part, field->offset);
}

static enum err_code check_range(const JobEdit *edit, int64_t least, int64_t most, struct err *err)
{
    if (edit->number >= least && edit->number <= most)
        return ERR_NONE;
    return err_set(err, ERR_INVALID, "%lld is not between %lld and %lld", (long long)edit->number,
                   (long long)least, (long long)most);
}

static enum err_code set_text(struct job_draft *draft, const struct field *field,
                              const JobEdit *edit, UNUSED struct err *err)
{
    *(char **)slot_of(draft, field) = edit->text;
    return ERR_NONE;
}

static enum err_code set_flag(struct job_draft *draft, const struct field *field,
                              const JobEdit *edit, UNUSED struct err *err)
{
    *(protobuf_c_boolean *)slot_of(draft, field) = edit->number != 0;
    return ERR_NONE;
}

static enum err_code set_no_requeue(struct job_draft *draft, const struct field *field,
                                    const JobEdit *edit, struct err *err)
{
    draft->request->requeue_if_preempted = false;
    return set_flag(draft, field, edit, err);
}

static enum err_code set_count(struct job_draft *draft, const struct field *field,
                               const JobEdit *edit, struct err *err)
{
    TRY(check_range(edit, 0, LIMIT_COUNT, err));
    *(uint32_t *)slot_of(draft, field) = (uint32_t)edit->number;
    return ERR_NONE;
}

static enum err_code set_time(struct job_draft *draft, const struct field *field,
                              const JobEdit *edit, UNUSED struct err *err)
{
    *(int64_t *)slot_of(draft, field) = edit->number;
    if (edit->field == JOB_FIELD__BEGIN_MS)
        draft->not_before_ms = 0;
    return ERR_NONE;
}

static enum err_code set_time_limit(struct job_draft *draft, UNUSED const struct field *field,
                                    const JobEdit *edit, struct err *err)
{
    const Job *record = &draft->deed->job->record;
    int64_t now_ms = draft->deed->core->now_ms;
    int64_t *limit_s = &draft->request->time_limit_s;
    if (edit->field == JOB_FIELD__TIME_LIMIT_S) {
        *limit_s = edit->number ? edit->number : TIME_UNLIMITED;
    } else if (edit->field == JOB_FIELD__TIME_LIMIT_ADD_S) {
        TRY(check_range(edit, -DURATION_LONGEST_S, DURATION_LONGEST_S, err));
        if (*limit_s == TIME_UNLIMITED || *limit_s + edit->number < 1)
            return err_set(err, ERR_TIME_LIMIT, "the job has %s",
                           *limit_s == TIME_UNLIMITED ? "no time limit to add to or take from"
                                                      : "less time than that to take away");
        *limit_s += edit->number;
    } else {
        if (record->state == JOB_STATE__PENDING)
            return deed_wrong_state(draft->deed, ERR_JOB_NOT_RUNNING, err);
        if (edit->number < now_ms - 1000 || edit->number - now_ms > DURATION_LONGEST_S * 1000)
            return err_set(err, ERR_TIME_LIMIT, "the end time is in the past, or too far off");
        *limit_s = GREATER((job_run_ms(record, now_ms) + edit->number - now_ms + 999) / 1000, 1);
    }
    return ERR_NONE;
}

static enum err_code set_nice(struct job_draft *draft, UNUSED const struct field *field,
                              const JobEdit *edit, struct err *err)
{
    TRY(check_range(edit, INT32_MIN, INT32_MAX, err));
    draft->request->nice = (int32_t)edit->number;
    draft->request->priority = 0;
    return ERR_NONE;
}

static enum err_code set_priority(struct job_draft *draft, UNUSED const struct field *field,
                                  const JobEdit *edit, struct err *err)
{
    TRY(check_range(edit, 0, UINT32_MAX, err));
    if (edit->number == 0) {
        draft->hold = deed_hold(draft->deed);
        return ERR_NONE;
    }
    if (draft->hold == HOLD__BY_ADMINISTRATOR)
        TRY(permission_check(draft->deed->caller, OPERATION_LIFT_ADMINISTRATORS_HOLD, NULL, err));
    draft->hold = HOLD__NOT_HELD;
    draft->request->priority = (uint32_t)edit->number;
    return ERR_NONE;
}

static enum err_code set_throttle(struct job_draft *draft, UNUSED const struct field *field,
                                  const JobEdit *edit, struct err *err)
{
    if (!draft->deed->job->member)
        return err_set(err, ERR_BAD_ARRAY, "only a job array has a throttle");
    TRY(check_range(edit, 0, UINT32_MAX, err));
    draft->throttle = (uint32_t)edit->number;
    return ERR_NONE;
}

static enum err_code set_dependencies(struct job_draft *draft, UNUSED const struct field *field,
                                      const JobEdit *edit, struct err *err)
{
    const struct deed *deed = draft->deed;
    const Job *record = &deed->job->record;
    struct successor successor = {record->owner, job_serial(deed->job),
                                  record->array ? record->array->step : 0};
    const Dependencies *asked =
        predecessors_find(deed->core, edit->dependencies, successor, draft->arena);
    TRY(dependencies_admit(deed->core, asked, draft->arena, &draft->dependencies, err));
    return dependencies_check_no_cycle(deed->core, draft->dependencies, deed->job, deed->tasks,
                                       err);
}

static enum err_code set_partitions(struct job_draft *draft, UNUSED const struct field *field,
                                    const JobEdit *edit, UNUSED struct err *err)
{
    Resources *resources = draft->request->resources;
    AUTO_STRLIST struct strlist names = {0};
    strlist_split(&names, edit->text, ",");
    resources->n_partitions = 0;
    for (size_t i = 0; i < names.count; i++)
        ARENA_PUSH(draft->arena, resources->partitions, resources->n_partitions,
                   arena_strdup(draft->arena, names.items[i]));
    return ERR_NONE;
}

static enum err_code set_memory(struct job_draft *draft, UNUSED const struct field *field,
                                const JobEdit *edit, struct err *err)
{
    TRY(check_range(edit, 0, INT32_MAX, err));
    Chunk *chunk = draft->request->resources->chunks[0];
    chunk->memory_mib = (uint64_t)edit->number;
    if (edit->field == JOB_FIELD__MEMORY_PER_GPU_MIB)
        chunk->memory_basis =
            edit->number ? MEMORY_BASIS__PER_GPU : MEMORY_BASIS__MEMORY_BASIS_DEFAULT;
    else if (edit->number == 0)
        chunk->memory_basis = MEMORY_BASIS__WHOLE_NODE;
    else if (edit->field == JOB_FIELD__MEMORY_PER_CPU_MIB)
        chunk->memory_basis = MEMORY_BASIS__PER_CPU;
    else
        chunk->memory_basis = MEMORY_BASIS__PER_NODE;
    return ERR_NONE;
}

static enum err_code set_tmp(struct job_draft *draft, UNUSED const struct field *field,
                             const JobEdit *edit, struct err *err)
{
    TRY(check_range(edit, 0, INT32_MAX, err));
    draft->request->resources->chunks[0]->tmp_mib = (uint64_t)edit->number;
    return ERR_NONE;
}

static enum err_code set_island_wait(struct job_draft *draft, UNUSED const struct field *field,
                                     const JobEdit *edit, UNUSED struct err *err)
{
    draft->request->resources->island_wait_s = edit->number;
    return ERR_NONE;
}

static enum err_code set_gres(struct job_draft *draft, UNUSED const struct field *field,
                              const JobEdit *edit, UNUSED struct err *err)
{
    Chunk *chunk = draft->request->resources->chunks[0];
    Chunk old = *chunk;
    chunk->n_gres = 0;
    for (size_t i = 0; i < old.n_gres; i++)
        if (old.gres[i]->basis != edit->number)
            ARENA_PUSH(draft->arena, chunk->gres, chunk->n_gres, old.gres[i]);
    for (size_t i = 0; i < edit->n_gres; i++)
        ARENA_PUSH(draft->arena, chunk->gres, chunk->n_gres,
                   wire_copy(draft->arena, edit->gres[i]));
    return ERR_NONE;
}

static enum err_code set_licences(struct job_draft *draft, UNUSED const struct field *field,
                                  const JobEdit *edit, UNUSED struct err *err)
{
    draft->request->resources->licences = edit->licences;
    draft->request->resources->n_licences = edit->n_licences;
    return ERR_NONE;
}

static enum err_code set_part(struct job_draft *draft, UNUSED const struct field *field,
                              const JobEdit *edit, struct err *err)
{
    JobRequest *from = wire_copy(draft->arena, edit->request);
    if (from && edit->field == JOB_FIELD__MANNER_OF_RUNNING && from->batch) {
        /* The caller may not have been shown these. */
        from->batch->command = draft->request->batch->command;
        from->batch->path_length = draft->request->batch->path_length;
        from->batch->submit_line = draft->request->batch->submit_line;
        from->batch->footprint = draft->request->batch->footprint;
        draft->request->batch = from->batch;
    } else if (from && edit->field == JOB_FIELD__ALL_RESOURCES && from->resources &&
               from->resources->n_chunks) {
        char **notices = NULL;
        size_t notice_count = 0;
        draft->request->resources = from->resources;
        draft->request->named_resources = from->named_resources;
        draft->request->n_named_resources = from->n_named_resources;
        return resource_names_apply(draft->deed->core->site, draft->request, draft->arena, &notices,
                                    &notice_count, err);
    } else {
        return err_set(err, ERR_INVALID, "the change is incomplete");
    }
    return ERR_NONE;
}

static enum err_code set_filesystems(struct job_draft *draft, UNUSED const struct field *field,
                                     const JobEdit *edit, UNUSED struct err *err)
{
    draft->request->resources->filesystems = NULL;
    draft->request->resources->n_filesystems = 0;
    filesystems_ask_for(draft->request->resources, edit->text, draft->arena);
    return ERR_NONE;
}

#define REQUEST(member) IN_REQUEST, offsetof(JobRequest, member)
#define RESOURCES(member) IN_RESOURCES, offsetof(Resources, member)
#define CHUNK(member) IN_CHUNK, offsetof(Chunk, member)
#define BATCH(member) IN_BATCH, offsetof(Batch, member)

static const struct field fields[] = {
    [JOB_FIELD__NAME] = {set_text, REQUEST(name), .while_running = true},
    [JOB_FIELD__COMMENT] = {set_text, REQUEST(comment), .while_running = true},
    [JOB_FIELD__ACCOUNT] = {set_text, REQUEST(account)},
    [JOB_FIELD__QOS] = {set_text, REQUEST(qos)},
    [JOB_FIELD__WCKEY] = {set_text, REQUEST(wckey)},
    [JOB_FIELD__TIME_LIMIT_S] = {set_time_limit, .while_running = true},
    [JOB_FIELD__TIME_LIMIT_ADD_S] = {set_time_limit, .while_running = true},
    [JOB_FIELD__END_MS] = {set_time_limit, .while_running = true},
    [JOB_FIELD__BEGIN_MS] = {set_time, REQUEST(begin_ms)},
    [JOB_FIELD__DEADLINE_MS] = {set_time, REQUEST(deadline_ms)},
    [JOB_FIELD__NICE] = {set_nice, .while_running = true},
    [JOB_FIELD__FIXED_PRIORITY] = {set_priority, .while_running = true},
    [JOB_FIELD__NO_REQUEUE] = {set_no_requeue, REQUEST(no_requeue), .while_running = true},
    [JOB_FIELD__THROTTLE] = {set_throttle, .while_running = true},
    [JOB_FIELD__DEPENDENCIES] = {set_dependencies},
    [JOB_FIELD__PARTITIONS] = {set_partitions},
    [JOB_FIELD__REQUIRED_NODES] = {set_text, RESOURCES(required_nodes)},
    [JOB_FIELD__EXCLUDED_NODES] = {set_text, RESOURCES(excluded_nodes)},
    [JOB_FIELD__CONSTRAINT] = {set_text, CHUNK(constraint)},
    [JOB_FIELD__EXCLUSIVE] = {set_flag, RESOURCES(exclusive)},
    [JOB_FIELD__PREFER] = {set_text, CHUNK(prefer)},
    [JOB_FIELD__CONTIGUOUS] = {set_flag, RESOURCES(contiguous)},
    [JOB_FIELD__MOST_ISLANDS] = {set_count, RESOURCES(most_islands)},
    [JOB_FIELD__ISLAND_WAIT_S] = {set_island_wait},
    [JOB_FIELD__MIN_NODES] = {set_count, CHUNK(min_nodes)},
    [JOB_FIELD__MAX_NODES] = {set_count, CHUNK(max_nodes)},
    [JOB_FIELD__TASKS] = {set_count, CHUNK(tasks)},
    [JOB_FIELD__TASKS_PER_NODE] = {set_count, CHUNK(tasks_per_node)},
    [JOB_FIELD__CPUS_PER_TASK] = {set_count, CHUNK(cpus_per_task)},
    [JOB_FIELD__MIN_CPUS_PER_NODE] = {set_count, CHUNK(min_cpus_per_node)},
    [JOB_FIELD__MEMORY_PER_NODE_MIB] = {set_memory},
    [JOB_FIELD__MEMORY_PER_CPU_MIB] = {set_memory},
    [JOB_FIELD__WORK_FOLDER] = {set_text, BATCH(work_folder)},
    [JOB_FIELD__INPUT] = {set_text, BATCH(input)},
    [JOB_FIELD__OUTPUT] = {set_text, BATCH(output)},
    [JOB_FIELD__ERROR] = {set_text, BATCH(error)},
    [JOB_FIELD__GRES] = {set_gres},
    [JOB_FIELD__CPUS_PER_GPU] = {set_count, CHUNK(cpus_per_gpu)},
    [JOB_FIELD__MEMORY_PER_GPU_MIB] = {set_memory},
    [JOB_FIELD__TMP_MIB] = {set_tmp},
    [JOB_FIELD__LICENCE_LIST] = {set_licences},
    [JOB_FIELD__FILESYSTEM_LIST] = {set_filesystems},
    [JOB_FIELD__RESERVATION_NAME] = {set_text, RESOURCES(reservation)},
    [JOB_FIELD__MAIL_EVENTS] = {set_count, REQUEST(mail_events), .while_running = true},
    [JOB_FIELD__ALL_RESOURCES] = {set_part},
    [JOB_FIELD__MANNER_OF_RUNNING] = {set_part, IN_BATCH},
    [JOB_FIELD__MAIL_TO] = {set_text, REQUEST(mail_to), .while_running = true},
};

static bool is_of_chunk(const struct field *field)
{
    return field->part == IN_CHUNK || field->apply == set_memory || field->apply == set_tmp ||
           field->apply == set_gres;
}

enum err_code edit_fields_apply(struct job_draft *draft, const JobEdit *edit, struct err *err)
{
    if ((unsigned)edit->field >= COUNT_OF(fields) || !fields[edit->field].apply)
        return err_set(err, ERR_UNSUPPORTED, "the controller does not know this field of a job");
    const struct field *field = &fields[edit->field];
    if (!field->while_running && draft->deed->job->record.state != JOB_STATE__PENDING)
        return deed_wrong_state(draft->deed, ERR_JOB_NOT_PENDING, err);
    if (is_of_chunk(field))
        TRY(parts_check_edit(draft->request->resources, edit->field, err));
    if (field->part == IN_BATCH)
        TRY(permission_check(draft->deed->caller, OPERATION_REDIRECT_JOB, &draft->deed->job->record,
                             err));
    return field->apply(draft, field, edit, err);
}
