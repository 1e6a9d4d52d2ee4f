/* job_actions.c - cancelling, holding, signalling and changing jobs. */
#include <string.h>

#include "api/resources/arguments.h"
#include "api/resources/document.h"
#include "api/resources/job_choice.h"
#include "api/tables.h"
#include "base/clock.h"
#include "base/signal_name.h"
#include "cli/calls.h"
#include "dialect/slurm/job_edits.h"

static json_t *describe(const Acted *acted)
{
    json_t *answer = json_object();
    put_count(answer, "count", acted->job_count);
    json_t *failures = put_array(answer, "failures");
    for (size_t i = 0; i < acted->n_failures; i++) {
        json_t *row = add_object(failures);
        AUTO_BUF struct buf id = {0};
        if (acted->failures[i]->job)
            slurm_format_job_ref(&id, acted->failures[i]->job);
        put_text_if_any(row, "job", id.data);
        put_text(row, "message", acted->failures[i]->message);
    }
    put_texts(answer, "warnings", acted->notices, acted->n_notices);
    return answer;
}

static enum err_code act_on_named(struct api_request *request, ActOnJobs *act, struct err *err)
{
    bool takes_step =
        act->action == JOB_ACTION__CANCEL || (act->action == JOB_ACTION__SIGNAL && !*act->note);
    TRY(job_choice_one(request, takes_step, &act->filter, err));
    Acted *acted = NULL;
    TRY(call_act_on_jobs(act, request->arena, &acted, err));
    if (acted->job_count == 0 && acted->n_failures > 0)
        return err_set(err, (enum err_code)acted->failures[0]->code, "%s",
                       acted->failures[0]->message);
    return api_answer(request, STATUS_OK, describe(acted));
}

static JobAction action_of(const struct api_request *request, const char *verb)
{
    const ProtobufCEnumDescriptor *actions = &job_action__descriptor;
    if (argument_flag(request, "owner_may_release"))
        return JOB_ACTION__USER_HOLD;
    if (argument_flag(request, "hold"))
        return JOB_ACTION__REQUEUE_HOLD;
    size_t i = 0;
    while (i + 1 < actions->n_values && strcasecmp(verb, actions->values[i].name) != 0)
        i++;
    return (JobAction)actions->values[i].value;
}

static enum err_code act_on_job(struct api_request *request, struct err *err)
{
    ActOnJobs act = ACT_ON_JOBS__INIT;
    act.action = action_of(request, api_detail(request));
    return act_on_named(request, &act, err);
}

static enum err_code act_on_jobs(struct api_request *request, struct err *err)
{
    AUTO_SELECTION struct selection selection = SELECTION_INIT;
    TRY(job_choice_read(request, &selection, err));
    if (argument(request, "search") && !*selection.filter.search)
        return err_set(err, ERR_INVALID, "search is empty");
    if (job_filter__get_packed_size(&selection.filter) == 0)
        return err_set(err, ERR_INVALID, "name or choose the jobs; mine chooses all yours");
    ActOnJobs act = ACT_ON_JOBS__INIT;
    act.action = action_of(request, argument_text(request, "action"));
    act.filter = &selection.filter;
    Acted *acted = NULL;
    TRY(call_act_on_jobs(&act, request->arena, &acted, err));
    return api_answer(request, STATUS_OK, describe(acted));
}

static enum err_code signal_job(struct api_request *request, struct err *err)
{
    ActOnJobs act = ACT_ON_JOBS__INIT;
    act.action = JOB_ACTION__SIGNAL;
    TRY(signal_parse(argument_text(request, "signal"), &act.signal, err));
    const char *target = argument_text(request, "target");
    if (target && strcmp(target, "steps") != 0)
        act.signal_target =
            strcmp(target, "script") == 0 ? SIGNAL_TARGET__SCRIPT : SIGNAL_TARGET__EVERY_PROCESS;
    return act_on_named(request, &act, err);
}

static enum err_code notify_job(struct api_request *request, struct err *err)
{
    ActOnJobs act = ACT_ON_JOBS__INIT;
    act.action = JOB_ACTION__SIGNAL;
    act.note = argument_text(request, "message");
    return act_on_named(request, &act, err);
}

static enum err_code add_edit(const struct api_request *request, const char *name, const char *word,
                              ActOnJobs *act, struct err *err)
{
    if (slurm_parse_job_edit(word, clock_wall_ms(), request->arena, act, err))
        return err_prefix(err, "%s", name);
    return ERR_NONE;
}

static enum err_code update_job(struct api_request *request, struct err *err)
{
    static const char *const words[][2] = {
        {"name", "JobName="},
        {"comment", "Comment="},
        {"partition", "Partition="},
        {"account", "Account="},
        {"qos", "QOS="},
        {"reservation", "ReservationName="},
        {"features", "Features="},
        {"dependency", "Dependency="},
        {"time_limit_s", "TimeLimit=0:"},
        {"nodes", "NumNodes="},
        {"tasks", "NumTasks="},
        {"cpus", "CPUsPerTask="},
        {"memory_mib", "MinMemoryNode="},
        {"nice", "Nice="},
        {"priority", "Priority="},
        {"array_throttle", "ArrayTaskThrottle="},
        {"begin", "StartTime="},
    };
    struct arena *arena = request->arena;
    ActOnJobs act = ACT_ON_JOBS__INIT;
    act.action = JOB_ACTION__UPDATE;
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        const char *value = argument_text(request, words[i][0]);
        if (value)
            TRY(add_edit(request, words[i][0], arena_printf(arena, "%s%s", words[i][1], value),
                         &act, err));
    }
    json_t *more = argument(request, "settings");
    for (void *at = json_object_iter(more); at; at = json_object_iter_next(more, at))
        TRY(add_edit(request, "settings",
                     arena_printf(arena, "%s=%s", json_object_iter_key(at),
                                  json_string_value(json_object_iter_value(at))),
                     &act, err));
    if (act.n_edits == 0)
        return err_set(err, ERR_INVALID, "give something to change");
    return act_on_named(request, &act, err);
}

const struct api_handler api_job_action_handlers[] = {
    {"cancel_job", act_on_job, "cancel", .is_one_call = true},
    {"hold_job", act_on_job, "hold"},
    {"release_job", act_on_job, "release"},
    {"requeue_job", act_on_job, "requeue"},
    {"suspend_job", act_on_job, "suspend"},
    {"resume_job", act_on_job, "resume"},
    {"restage_job", act_on_job, "restage"},
    {"signal_job", signal_job},
    {"notify_job", notify_job},
    {"update_job", update_job},
    {"act_on_jobs", act_on_jobs},
    {0},
};
