#include "dialect/sge/request.h"

#include <signal.h>
#include <string.h>

#include "base/number.h"
#include "base/variables.h"
#include "dialect/sge/paths.h"
#include "dialect/sge/record.h"
#include "dialect/sge/resources.h"
#include "model/job.h"
#include "model/limits.h"
#include "model/wire.h"

enum {
    SOFT_LIMIT_GRACE_S = 60 /* from s_rt to the kill, where there is no h_rt */
};

/* The lists that a job keeps among its attributes. */
static const struct {
    const char *name;
    size_t offset;
} kept_lists[] = {
    {SGE_HARD_RESOURCES, offsetof(struct sge_options, hard.resources)},
    {SGE_SOFT_RESOURCES, offsetof(struct sge_options, soft.resources)},
    {SGE_HARD_QUEUES, offsetof(struct sge_options, hard.queues)},
    {SGE_SOFT_QUEUES, offsetof(struct sge_options, soft.queues)},
    {SGE_MASTER_QUEUES, offsetof(struct sge_options, master_queues)},
    {SGE_CONTEXT, offsetof(struct sge_options, context)},
};

static struct sge_list *kept_list(struct sge_options *options, size_t row)
{
    return (struct sge_list *)((char *)options + kept_lists[row].offset);
}

/* An empty value removes it. */
static void set_attribute(Batch *batch, const char *name, const char *value, struct arena *arena)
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

enum err_code sge_recall_options(struct sge_options *options, const JobRequest *request,
                                 struct err *err)
{
    for (size_t i = 0; i < COUNT_OF(kept_lists); i++)
        TRY(sge_list_add(kept_list(options, i), sge_attribute(request, kept_lists[i].name), ",",
                         options->reading.notices.arena, err));
    options->parallel = request->resources->parallel;
    return ERR_NONE;
}

static void set_times(const struct sge_options *options, JobRequest *request, struct arena *arena)
{
    int64_t soft_s = options->soft_time_s ? options->soft_time_s : sge_soft_time_s(request);
    if (options->hard_time_s)
        request->time_limit_s = options->hard_time_s;
    else if (options->soft_time_s > 0 && request->time_limit_s <= soft_s)
        request->time_limit_s = soft_s + SOFT_LIMIT_GRACE_S;
    if (soft_s == 0)
        return;
    request->batch->warning = NULL;
    if (soft_s > 0 && request->time_limit_s == TIME_UNLIMITED)
        request->time_limit_s = soft_s + SOFT_LIMIT_GRACE_S;
    if (soft_s < 0 || soft_s >= request->time_limit_s)
        return;
    WarningSignal *warning = request->batch->warning = wire_new(arena, &warning_signal__descriptor);
    warning->signal = SIGUSR1;
    warning->seconds_before = (uint32_t)(request->time_limit_s - soft_s);
    warning->to_every_process = true;
}

/* `given` is a message of the same type, in which a text is NULL unless it is to be set. */
static void set_texts(ProtobufCMessage *message, const void *given)
{
    for (size_t i = 0; i < message->descriptor->n_fields; i++) {
        const ProtobufCFieldDescriptor *field = &message->descriptor->fields[i];
        if (field->type != PROTOBUF_C_TYPE_STRING || field->label == PROTOBUF_C_LABEL_REPEATED)
            continue;
        char *text = *(char *const *)((const char *)given + field->offset);
        if (text)
            *(char **)((char *)message + field->offset) = text;
    }
}

static void amend_batch(struct sge_options *options, const char *folder, Batch *batch)
{
    struct arena *arena = options->reading.notices.arena;
    set_texts(&batch->base, &options->batch);
    if (options->work_folder)
        batch->work_folder = sge_own_path(options->work_folder, folder, arena);
    if (options->shell)
        batch->interpreter = sge_own_path(sge_pick_path(options->shell, NULL, arena), NULL, arena);
    if (options->notify) {
        batch->stop_signal = SIGUSR2;
        batch->suspend_signal = SIGUSR1;
    }
    if (options->join)
        set_attribute(batch, SGE_JOINED, options->join == SGE_YES ? "y" : "", arena);
    for (size_t i = 0; i < COUNT_OF(kept_lists); i++)
        set_attribute(batch, kept_lists[i].name, sge_list_text(kept_list(options, i), arena),
                      arena);
}

void sge_amend_request(struct sge_options *options, const char *folder, JobRequest *request)
{
    struct arena *arena = options->reading.notices.arena;
    set_texts(&request->base, &options->job);
    if (options->begin_ms)
        request->begin_ms = options->begin_ms;
    if (options->has_priority)
        request->nice = (int32_t)-options->priority;
    if (options->rerun) {
        request->no_requeue = options->rerun == SGE_NO;
        request->requeue_if_preempted = false;
    }
    if (options->has_mail)
        request->mail_events =
            options->mail_events ? options->mail_events | MAIL_EVENT__MAIL_EACH_TASK : 0;
    if (options->mail_to.count)
        request->mail_to = sge_list_text(&options->mail_to, arena);
    set_times(options, request, arena);
    amend_batch(options, folder, request->batch);
}

static void add_terms(Dependencies *dependencies, const struct sge_list *jobs, DependencyKind kind,
                      struct arena *arena)
{
    for (size_t i = 0; i < jobs->count; i++) {
        Dependency *term = wire_new(arena, &dependency__descriptor);
        term->kind = kind;
        term->loose = true;
        /* Scripts pass on what -terse printed, which for an array has its range too. */
        const char *at = jobs->items[i];
        if (!number_scan(&at, &term->job_id) || (*at && at[strspn(at, ".0123456789-:")]))
            term->name_pattern = jobs->items[i];
        ARENA_PUSH(arena, dependencies->terms, dependencies->n_terms, term);
    }
}

Dependencies *sge_build_dependencies(const struct sge_options *options)
{
    struct arena *arena = options->reading.notices.arena;
    Dependencies *dependencies = wire_new(arena, &dependencies__descriptor);
    add_terms(dependencies, &options->predecessors, DEPENDENCY_KIND__AFTER_END, arena);
    add_terms(dependencies, &options->array_predecessors, DEPENDENCY_KIND__AFTER_SAME_TASK, arena);
    return dependencies;
}

enum err_code sge_build_submit(struct sge_options *options, const char *folder, const char *name,
                               Submit **submit, struct err *err)
{
    struct arena *arena = options->reading.notices.arena;
    const struct sge_range *range = &options->range;
    if (options->throttle && !range->tasks)
        return err_set(err, ERR_BAD_ARRAY, "invalid \"task concurrency\": -tc needs -t");
    JobRequest *request = wire_new(arena, &job_request__descriptor);
    request->name = arena_strndup(arena, name, LIMIT_NAME_BYTES);
    request->no_requeue = request->requeue_if_preempted = true;
    request->requeue_status = SGE_STATUS_REQUEUE;
    request->error_status = SGE_STATUS_ERROR;
    request->batch = wire_new(arena, &batch__descriptor);
    request->batch->dialect = DIALECT__GRID_ENGINE;
    request->batch->open_mode = OPEN_MODE__APPEND;
    request->batch->fresh_environment = true;
    request->batch->stop_signal = SIGKILL;
    sge_amend_request(options, folder, request);
    TRY(sge_build_resources(options, request, err));

    Submit *made = *submit = wire_new(arena, &submit__descriptor);
    made->request = request;
    made->dependencies = sge_build_dependencies(options);
    made->hold = options->hold;
    made->test_only = options->only_tests;
    if (range->tasks) {
        made->array_tasks = range->tasks;
        made->array_throttle = (uint32_t)options->throttle;
        set_attribute(request->batch, SGE_LAST_TASK, arena_printf(arena, "%u", range->last), arena);
    }
    return ERR_NONE;
}

void sge_export(const struct sge_options *options, char **own, struct buf *out)
{
    static const char *const described[] = {"HOME", "LOGNAME", "MAIL", "PATH", "SHELL", "TZ"};
    struct arena *arena = options->reading.notices.arena;
    struct variables source = {arena, own};
    struct variables sent = {arena};
    for (; own[source.count]; source.count++)
        if (options->all_variables ||
            (options->inherit && strncmp(own[source.count], "SGE_O_", 6) == 0))
            ARENA_PUSH(arena, sent.items, sent.count, own[source.count]);
    for (size_t i = 0; !options->inherit && i < COUNT_OF(described); i++) {
        const char *value = variables_get(&source, described[i]);
        if (value)
            variables_set(&sent, arena_printf(arena, "SGE_O_%s", described[i]), value);
    }
    for (size_t i = 0; i < options->variables.count; i++) {
        char *entry = options->variables.items[i];
        const char *value = variables_get(&source, entry);
        if (strchr(entry, '='))
            variables_put(&sent, entry);
        else
            variables_set(&sent, entry, value ? value : "");
    }
    for (size_t i = 0; i < sent.count; i++)
        buf_add_with_nul(out, sent.items[i]);
}
