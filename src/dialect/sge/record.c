#include "dialect/sge/record.h"

#include <inttypes.h>
#include <string.h>
#include <time.h>

#include "base/number.h"
#include "model/job.h"
#include "model/wire.h"

enum {
    PRIORITY_SPAN = 2048
};

const char *sge_attribute(const JobRequest *request, const char *name)
{
    const Batch *batch = request->batch;
    for (size_t i = 0; batch && batch->dialect == DIALECT__GRID_ENGINE && i < batch->n_attributes;
         i++)
        if (strcmp(batch->attributes[i]->name, name) == 0)
            return batch->attributes[i]->value;
    return "";
}

void sge_set_attribute(Batch *batch, const char *name, const char *value, struct arena *arena)
{
    Attribute **old = batch->attributes;
    size_t count = batch->n_attributes;
    batch->n_attributes = 0;
    for (size_t i = 0; i < count; i++)
        if (strcmp(old[i]->name, name) != 0)
            ARENA_PUSH(arena, batch->attributes, batch->n_attributes, old[i]);
    if (!*value)
        return;
    Attribute *attribute = wire_new(arena, &attribute__descriptor);
    attribute->name = (char *)name;
    attribute->value = (char *)value;
    ARENA_PUSH(arena, batch->attributes, batch->n_attributes, attribute);
}

const char *sge_account(const JobRequest *request)
{
    return *request->wckey ? request->wckey : SGE_USUAL_ACCOUNT;
}

char *sge_queue_instance(const Job *job, size_t position, struct arena *arena)
{
    return arena_printf(arena, "%s@%s", job->placement->partition,
                        job->placement->shares[position]->node);
}

uint32_t sge_last_task(const Job *job)
{
    const char *typed = sge_attribute(job->request, SGE_LAST_TASK);
    uint64_t last = 0;
    return number_scan(&typed, &last) ? (uint32_t)last : job->array->last;
}

int64_t sge_soft_time_s(const JobRequest *request)
{
    const WarningSignal *warning = request->batch ? request->batch->warning : NULL;
    if (!warning || !warning->to_every_process)
        return 0;
    return GREATER(request->time_limit_s - warning->seconds_before, 0);
}

/* A job of one slot is still one when it has a whole node, or both threads of a core. */
uint64_t sge_slots_on(const Job *job, size_t position)
{
    const Resources *resources = job->request->resources;
    const Share *share = job->placement->shares[position];
    if (resources->parallel)
        return share->tasks;
    return job->placement->n_shares == 1 ? job_requested_size(resources).cpus : share->cpus;
}

uint64_t sge_slots(const Job *job)
{
    const Resources *resources = job->request->resources;
    if (!job->placement) {
        struct job_size size = job_requested_size(resources);
        return resources->parallel ? size.tasks : size.cpus;
    }
    uint64_t slots = 0;
    for (size_t i = 0; i < job->placement->n_shares; i++)
        slots += sge_slots_on(job, i);
    return slots;
}

bool sge_is_held(const Job *job)
{
    return (job->hold != HOLD__NOT_HELD && !job->in_error) || job->reason == REASON__DEPENDENCY ||
           job->reason == REASON__DEPENDENCY_FAILED;
}

struct sge_state sge_state(const Job *job)
{
    struct sge_state state = {"z"};
    if (job_state_is_final(job->state))
        return state;
    bool is_deleted = job->state == JOB_STATE__COMPLETING && job->cancelled_by_user;
    bool is_rerun = job->attempt > 0 && !job->in_error;
    const char *activity = job->state == JOB_STATE__SUSPENDED ? "s" : "r";
    if (job->state == JOB_STATE__PENDING)
        activity = is_rerun ? "q" : "qw";
    char *at = stpcpy(state.text, is_deleted ? "d" : job->in_error ? "E" : "");
    at = stpcpy(at, sge_is_held(job) ? "h" : "");
    stpcpy(stpcpy(at, is_rerun ? "R" : ""), activity);
    return state;
}

double sge_priority(const Job *job)
{
    if (job->state == JOB_STATE__PENDING && (job->hold || sge_is_held(job)))
        return 0;
    return LESSER(GREATER(0.5 - (double)job->request->nice / PRIORITY_SPAN, 0), 1);
}

struct sge_list sge_hard_requests(const Job *job, struct arena *arena)
{
    const JobRequest *request = job->request;
    struct sge_list list = {0};
    if (request->time_limit_s > 0)
        ARENA_PUSH(arena, list.items, list.count,
                   arena_printf(arena, "h_rt=%" PRId64, request->time_limit_s));
    if (sge_soft_time_s(request))
        ARENA_PUSH(arena, list.items, list.count,
                   arena_printf(arena, "s_rt=%" PRId64, sge_soft_time_s(request)));
    struct err too_long;
    if (sge_list_add(&list, sge_attribute(request, SGE_HARD_RESOURCES), ",", arena, &too_long))
        return list;
    struct job_size size = job_requested_size(request->resources);
    if (request->batch && request->batch->dialect != DIALECT__GRID_ENGINE && size.memory_mib)
        ARENA_PUSH(arena, list.items, list.count,
                   arena_printf(arena, "h_vmem=%" PRIu64 "M", size.memory_mib / size.cpus));
    return list;
}

struct sge_list sge_predecessors(const Job *job, struct arena *arena)
{
    struct sge_list list = {0};
    for (size_t i = 0; job->dependencies && i < job->dependencies->n_terms; i++) {
        const Dependency *term = job->dependencies->terms[i];
        if (term->job_id && term->verdict != VERDICT__MET)
            ARENA_PUSH(arena, list.items, list.count,
                       arena_printf(arena, "%" PRIu64, term->job_id));
    }
    return list;
}

struct sge_date sge_date(int64_t instant_ms, enum sge_date_style style)
{
    struct sge_date date = {""};
    struct tm when;
    if (!localtime_r(&(time_t){instant_ms / 1000}, &when))
        return date;
    if (style == SGE_LONG_DATE)
        strftime(date.text, sizeof date.text, "%a %b %e %H:%M:%S %Y", &when);
    else if (style == SGE_LISTED_DATE)
        strftime(date.text, sizeof date.text, "%m/%d/%Y %H:%M:%S", &when);
    else
        strftime(date.text, sizeof date.text, "%Y-%m-%dT%H:%M:%S", &when);
    return date;
}
