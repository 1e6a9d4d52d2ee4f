#include "asks.h"

#include <signal.h>

#include "base/strlist.h"
#include "model/staging.h"
#include "model/wire.h"

static Dependency *read_term(const char *text, struct arena *arena)
{
    static const char *const kinds[] = {"any:", "start:", "ok:", "notok:", "corr:", "singleton"};
    Dependency *term = wire_new(arena, &dependency__descriptor);
    while (term->kind < DEPENDENCY_KIND__SINGLETON && !g_str_has_prefix(text, kinds[term->kind]))
        term->kind++;
    char *rest = NULL;
    text += strlen(kinds[term->kind]);
    term->loose = *text == '~';
    term->job_id = strtoull(text + term->loose, &rest, 10);
    if (term->loose && !term->job_id)
        term->name_pattern = arena_strdup(arena, rest);
    term->one_task = *rest == '_';
    if (term->one_task)
        term->task = (uint32_t)strtoul(rest + 1, &rest, 10);
    term->delay_s = (uint32_t)strtoul(rest, NULL, 10);
    return term;
}

static Dependencies *read_dependencies(const char *text, struct arena *arena)
{
    Dependencies *all = wire_new(arena, &dependencies__descriptor);
    all->any = strchr(text, '?') != NULL;
    AUTO_STRLIST struct strlist terms = {0};
    strlist_split(&terms, text, all->any ? "?" : ",");
    for (size_t i = 0; i < terms.count; i++)
        ARENA_PUSH(arena, all->terms, all->n_terms, read_term(terms.items[i], arena));
    return all;
}

static char *or_empty(const char *text)
{
    return (char *)(text ? text : "");
}

static ProtobufCBinaryData bytes_of(const char *text)
{
    return (ProtobufCBinaryData){strlen(or_empty(text)), (uint8_t *)or_empty(text)};
}

static void add_named(JobRequest *request, const char *text, struct arena *arena)
{
    g_auto(GStrv) items = g_strsplit(text, ",", 0);
    for (char **item = items; *item; item++) {
        NamedResource *named = wire_new(arena, &named_resource__descriptor);
        size_t length = strcspn(*item, "=");
        named->name = arena_strndup(arena, *item, length);
        named->value = arena_strdup(arena, *item + length + ((*item)[length] == '='));
        named->mib = strtoull(named->value, NULL, 10);
        named->seconds = (int64_t)named->mib;
        ARENA_PUSH(arena, request->named_resources, request->n_named_resources, named);
    }
}

static JobRequest *new_request(const struct submission *submission, struct arena *arena)
{
    Chunk *chunk = wire_new(arena, &chunk__descriptor);
    chunk->min_nodes = submission->nodes;
    chunk->cpus_per_task = submission->cpus;
    chunk->memory_basis = MEMORY_BASIS__PER_NODE;
    chunk->memory_mib = GREATER(submission->memory_mib, 1);
    JobRequest *request = wire_new(arena, &job_request__descriptor);
    request->resources = wire_new(arena, &resources__descriptor);
    ARENA_PUSH(arena, request->resources->chunks, request->resources->n_chunks,
               submission->chunk ? submission->chunk : chunk);
    request->resources->parallel = submission->parallel;
    if (submission->component) {
        Resources *resources = request->resources;
        ARENA_PUSH(arena, resources->components, resources->n_components, submission->component);
        ARENA_PUSH(arena, resources->chunks, resources->n_chunks, resources->chunks[0]);
    }
    request->resources->required_nodes = or_empty(submission->on);
    request->account = or_empty(submission->account);
    request->qos = or_empty(submission->qos);
    request->resources->exclusive = submission->exclusive;
    g_auto(GStrv) partitions = g_strsplit(or_empty(submission->partitions), ",", 0);
    for (char **name = partitions; *name; name++)
        ARENA_PUSH(arena, request->resources->partitions, request->resources->n_partitions,
                   arena_strdup(arena, *name));
    request->resources->reservation = or_empty(submission->reservation);
    if (submission->licence) {
        Licence *licence = wire_new(arena, &licence__descriptor);
        licence->name = (char *)submission->licence;
        licence->count = 1;
        ARENA_PUSH(arena, request->resources->licences, request->resources->n_licences, licence);
    }
    request->batch = wire_new(arena, &batch__descriptor);
    request->batch->work_folder = "/";
    request->name = or_empty(submission->name);
    request->cancel_if_dependency_fails = submission->cancel_if_dependency_fails;
    request->no_requeue = submission->no_requeue;
    request->interactive = submission->interactive;
    request->untied = submission->untied;
    if (submission->stage_in)
        assert_succeeds(
            staging_ask_for(request, ERRAND__KIND__STAGE_IN, submission->stage_in, arena, &err));
    if (submission->stage_out)
        assert_succeeds(
            staging_ask_for(request, ERRAND__KIND__STAGE_OUT, submission->stage_out, arena, &err));
    add_named(request, or_empty(submission->named), arena);
    request->nice = submission->nice;
    request->time_limit_s = submission->time_limit_s;
    request->begin_ms = submission->begin_ms;
    request->deadline_ms = submission->deadline_ms;
    return request;
}

const Reply *ask_submit(struct rig *rig, struct submission submission)
{
    AUTO_ARENA struct arena arena = {0};
    Payload payload = PAYLOAD__INIT;
    payload.script =
        bytes_of(arena_printf(&arena, "#!/bin/sh\necho %s", or_empty(submission.name)));
    Submit submit = SUBMIT__INIT;
    submit.request = new_request(&submission, &arena);
    submit.payload = submission.interactive ? NULL : &payload;
    submit.dependencies = read_dependencies(or_empty(submission.after), &arena);
    submit.array_tasks = or_empty(submission.array);
    submit.array_throttle = submission.throttle;
    submit.hold = submission.hold;
    submit.test_only = submission.test_only;
    return rig_call(
        rig, submission.who,
        (Call){.key = bytes_of(submission.key), .body_case = CALL__BODY_SUBMIT, .submit = &submit});
}

enum err_code reply_code(const Reply *reply)
{
    if (reply && reply->body_case == REPLY__BODY_FAILURE)
        return reply->failure->code;
    if (reply && reply->body_case == REPLY__BODY_ACTED && reply->acted->n_failures > 0)
        return reply->acted->failures[0]->code;
    return ERR_NONE;
}

JobEdit *new_edit(struct rig *rig, JobField field, int64_t number, const char *text)
{
    JobEdit *edit = wire_new(&rig->arena, &job_edit__descriptor);
    edit->field = field;
    edit->number = number;
    edit->text = or_empty(text);
    if (field == JOB_FIELD__DEPENDENCIES)
        edit->dependencies = read_dependencies(edit->text, &rig->arena);
    return edit;
}

enum err_code ask_act(struct rig *rig, enum who who, JobAction action, const char *job,
                      JobEdit *edit)
{
    JobFilter filter = JOB_FILTER__INIT;
    if (job)
        ARENA_PUSH(&rig->arena, filter.jobs, filter.n_jobs, rig_ref(job, &rig->arena));
    ActOnJobs act = ACT_ON_JOBS__INIT;
    act.filter = &filter;
    act.action = action;
    act.signal = SIGUSR1;
    act.edits = &edit;
    act.n_edits = edit != NULL;
    return reply_code(
        rig_call(rig, who, (Call){.body_case = CALL__BODY_ACT_ON_JOBS, .act_on_jobs = &act}));
}

enum err_code ask_act_on_nodes(struct rig *rig, enum who who, NodeAction action, const char *nodes)
{
    ActOnNodes act = ACT_ON_NODES__INIT;
    act.nodes = (char *)nodes;
    act.action = action;
    act.reason = "repair";
    return reply_code(
        rig_call(rig, who, (Call){.body_case = CALL__BODY_ACT_ON_NODES, .act_on_nodes = &act}));
}

enum err_code ask_wait(struct rig *rig, const char *job)
{
    WaitForJobs wait = WAIT_FOR_JOBS__INIT;
    ARENA_PUSH(&rig->arena, wait.jobs, wait.n_jobs, rig_ref(job, &rig->arena));
    rig->waited = NULL;
    return reply_code(rig_call(
        rig, ALICE, (Call){.body_case = CALL__BODY_WAIT_FOR_JOBS, .wait_for_jobs = &wait}));
}
