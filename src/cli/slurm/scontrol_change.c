/* scontrol_change.c - the commands of scontrol that change jobs and nodes. */
#include <signal.h>
#include <string.h>

#include "base/catalogue.h"
#include "base/clock.h"
#include "base/hostlist.h"
#include "base/strlist.h"
#include "cli/calls.h"
#include "cli/report.h"
#include "cli/slurm/scontrol.h"
#include "dialect/slurm/errors.h"
#include "dialect/slurm/job_edits.h"
#include "dialect/slurm/job_id.h"
#include "dialect/slurm/keywords.h"
#include "model/wire.h"
#include "net/people.h"

/* The value, if the word is "Key=value" for this key; else NULL. */
static const char *value_for(const char *word, const char *key, size_t shortest)
{
    return slurm_keyword_matches((struct slurm_keyword){key, shortest}, word)
               ? slurm_keyword_value(word)
               : NULL;
}

static const char *job_name_in(const char *word)
{
    const char *name = value_for(word, "JobName", 4);
    return name ? name : value_for(word, "Name", 2);
}

static enum err_code add_jobs(JobFilter *filter, const char *list, struct arena *arena,
                              struct err *err)
{
    struct slurm_job_ids ids = {0};
    if (slurm_parse_job_ids(list, arena, &ids, err))
        return err->code = ERR_NO_SUCH_JOB;
    if (ids.count == 0)
        return err_set(err, ERR_NO_SUCH_JOB, "the job id is empty");
    for (size_t i = 0; i < ids.count; i++) {
        if (ids.items[i].step)
            return err_set(err, ERR_NO_SUCH_JOB, "%s is a step, not a job", ids.items[i].text);
        ARENA_PUSH(arena, filter->jobs, filter->n_jobs, ids.items[i].ref);
    }
    return ERR_NONE;
}

static void report_job_failure(const struct scontrol *scontrol, const Failure *failure)
{
    bool ended = failure->code == ERR_JOB_ENDED;
    if (scontrol->quiet && (ended || failure->code == ERR_NO_SUCH_JOB))
        return;
    const char *phrase = ended ? "Job has already finished" : slurm_error_phrase(failure->code);
    AUTO_BUF struct buf id = {0};
    if (failure->job)
        slurm_format_job_ref(&id, failure->job);
    fprintf(stderr, "%s%s%s\n", phrase ? phrase : "Request failed", id.len ? " for job " : "",
            buf_text(&id));
    if (*failure->message)
        report_note("%s", failure->message);
}

static enum err_code act_and_report(struct scontrol_request *request, ActOnJobs *act,
                                    uint32_t *job_count, struct err *err)
{
    Acted *acted = NULL;
    TRY(call_act_on_jobs(act, request->arena, &acted, err));
    report_notices(acted->notices, acted->n_notices);
    for (size_t i = 0; i < acted->n_failures; i++)
        report_job_failure(request->scontrol, acted->failures[i]);
    request->failed |= acted->n_failures > 0;
    *job_count = acted->job_count;
    return ERR_NONE;
}

static bool is_requeue(const struct scontrol_request *request)
{
    return request->variant == JOB_ACTION__REQUEUE || request->variant == JOB_ACTION__REQUEUE_HOLD;
}

static enum err_code read_job_word(const char *word, struct scontrol_request *request,
                                   JobFilter *by_id, JobFilter *by_name, struct err *err)
{
    struct arena *arena = request->arena;
    const char *name = job_name_in(word);
    const char *ids = value_for(word, "JobId", 3);
    bool requeues = is_requeue(request);
    if (name && !requeues) {
        ARENA_PUSH(arena, by_name->names, by_name->n_names, arena_strdup(arena, name));
    } else if (requeues && slurm_keyword_matches((struct slurm_keyword){"Incomplete", 1}, word)) {
        ARENA_PUSH(arena, by_id->states, by_id->n_states, JOB_STATE__RUNNING);
        ARENA_PUSH(arena, by_id->states, by_id->n_states, JOB_STATE__SUSPENDED);
    } else if (requeues && value_for(word, "State", 5)) {
        return err_set(err, ERR_INVALID, "%.80s is not supported: a held job is PENDING", word);
    } else {
        return add_jobs(by_id, ids ? ids : word, arena, err);
    }
    return ERR_NONE;
}

enum err_code scontrol_act(struct scontrol_request *request, struct err *err)
{
    JobFilter by_id = JOB_FILTER__INIT;
    JobFilter by_name = JOB_FILTER__INIT;
    for (size_t i = 0; i < request->count; i++)
        TRY(read_job_word(request->words[i], request, &by_id, &by_name, err));
    if (by_id.n_jobs == 0 && by_name.n_names == 0)
        return err_set(err, ERR_NO_SUCH_JOB, "no job is named");
    /* A job that requeues itself can get its SIGTERM before this command gets the answer, and tools
     * take a death by that signal for a failure. */
    if (is_requeue(request) && getenv("SLURM_JOB_ID"))
        signal(SIGTERM, SIG_IGN);

    ActOnJobs act = ACT_ON_JOBS__INIT;
    act.action = (JobAction)request->variant;
    uint32_t job_count = 0;
    act.filter = &by_id;
    if (by_id.n_jobs > 0)
        TRY(act_and_report(request, &act, &job_count, err));
    act.filter = &by_name;
    if (by_name.n_names > 0)
        TRY(act_and_report(request, &act, &job_count, err));
    return ERR_NONE;
}

enum err_code scontrol_notify(struct scontrol_request *request, struct err *err)
{
    JobFilter filter = JOB_FILTER__INIT;
    TRY(add_jobs(&filter, request->words[0], request->arena, err));
    AUTO_BUF struct buf note = {0};
    strings_join(&note, request->words + 1, request->count - 1, " ");
    if (note.len == 0)
        return err_set(err, ERR_INVALID, "the message is empty");
    ActOnJobs act = ACT_ON_JOBS__INIT;
    act.action = JOB_ACTION__SIGNAL;
    act.filter = &filter;
    act.note = note.data;
    uint32_t job_count = 0;
    return act_and_report(request, &act, &job_count, err);
}

/* Without a JobId, a name chooses the jobs; with one, it renames them. */
static enum err_code read_job_update(const char *word, bool has_ids, struct arena *arena,
                                     ActOnJobs *act, struct err *err)
{
    JobFilter *filter = act->filter;
    const char *ids = value_for(word, "JobId", 3);
    const char *name = has_ids ? NULL : job_name_in(word);
    const char *user = value_for(word, "UserId", 3);
    if (ids)
        return add_jobs(filter, ids, arena, err);
    if (name) {
        ARENA_PUSH(arena, filter->names, filter->n_names, arena_strdup(arena, name));
        return ERR_NONE;
    }
    if (!user)
        return slurm_parse_job_edit(word, clock_wall_ms(), arena, act, err);
    uint32_t uid = 0;
    TRY(people_parse_user(user, &uid, err));
    ARENA_PUSH(arena, filter->uids, filter->n_uids, uid);
    return ERR_NONE;
}

/* The variant is whether jobs are named by id. */
static enum err_code update_jobs(struct scontrol_request *request, struct err *err)
{
    JobFilter filter = JOB_FILTER__INIT;
    ActOnJobs act = ACT_ON_JOBS__INIT;
    act.action = JOB_ACTION__UPDATE;
    act.filter = &filter;
    for (size_t i = 0; i < request->count; i++)
        TRY(read_job_update(request->words[i], request->variant, request->arena, &act, err));
    if (act.n_edits == 0)
        return err_set(err, ERR_INVALID, "No changes specified");
    uint32_t job_count = 0;
    TRY(act_and_report(request, &act, &job_count, err));
    if (filter.n_names > 0 && job_count == 0 && !request->failed)
        return err_set(err, ERR_NO_SUCH_JOB, "no job named '%.80s' can take this change",
                       filter.names[0]);
    return ERR_NONE;
}

static enum err_code read_node_state(const char *value, ActOnNodes *act, struct err *err)
{
    static const struct node_state {
        struct slurm_keyword keyword;
        NodeAction action;
    } states[] = {
        {{"DRAIN", 3}, NODE_ACTION__DRAIN},
        {{"DRAINED", 6}, NODE_ACTION__DRAIN},
        {{"DRAINING", 6}, NODE_ACTION__DRAIN},
        {{"UNDRAIN", 3}, NODE_ACTION__UNDRAIN},
        {{"DOWN", 4}, NODE_ACTION__SET_DOWN},
        {{"RESUME", 3}, NODE_ACTION__RETURN_TO_SERVICE},
        {{"IDLE", 4}, NODE_ACTION__RETURN_TO_SERVICE},
    };
    const struct node_state *state = SLURM_KEYWORD_FIND(states, value);
    if (!state)
        return err_set(err, ERR_NODE_STATE,
                       "State=%.80s is not supported: a node can be set to DRAIN, UNDRAIN, DOWN, "
                       "RESUME, IDLE or CANCEL_REBOOT",
                       value);
    act->action = state->action;
    return ERR_NONE;
}

static char *without_quotes(const char *text, struct arena *arena)
{
    size_t length = strlen(text);
    bool quoted = length >= 2 && text[0] == '"' && text[length - 1] == '"';
    return quoted ? arena_strndup(arena, text + 1, length - 2) : arena_strdup(arena, text);
}

static enum err_code read_node_update(const char *word, struct arena *arena, ActOnNodes *act,
                                      struct err *err)
{
    const char *nodes = value_for(word, "NodeName", 3);
    const char *reason = value_for(word, "Reason", 1);
    const char *state = value_for(word, "State", 1);
    if (nodes)
        act->nodes = arena_printf(arena, "%s%s%s", act->nodes, *act->nodes ? "," : "", nodes);
    else if (reason)
        act->reason = without_quotes(reason, arena);
    else if (state)
        return read_node_state(state, act, err);
    else
        return err_set(err, ERR_INVALID,
                       "Update of this parameter is not supported: %.80s: a node's State and "
                       "Reason can be set, but " SCONTROL_SITE_FILE_ONLY,
                       word);
    return ERR_NONE;
}

static enum err_code name_every_node(struct arena *arena, ActOnNodes *act, struct err *err)
{
    ClusterInfo *cluster = NULL;
    TRY(call_list_cluster(arena, &cluster, err));
    char **names = arena_alloc(arena, cluster->n_nodes * sizeof *names);
    for (size_t i = 0; i < cluster->n_nodes; i++)
        names[i] = cluster->nodes[i]->status->name;
    AUTO_BUF struct buf list = {0};
    hostlist_format(&list, names, cluster->n_nodes);
    act->nodes = arena_strdup(arena, buf_text(&list));
    return ERR_NONE;
}

static enum err_code change_reboots(struct scontrol_request *request, char *nodes, Reboot *reboot,
                                    struct err *err)
{
    Call call = CALL__INIT;
    call.body_case = CALL__BODY_CHANGE_REBOOTS;
    call.change_reboots = wire_new(request->arena, &change_reboots__descriptor);
    call.change_reboots->nodes = nodes;
    call.change_reboots->reboot = reboot;
    Reply *reply = NULL;
    TRY(client_call(&call, request->arena, &reply, err));
    report_notices(reply->acted->notices, reply->acted->n_notices);
    return ERR_NONE;
}

static enum err_code read_next_state(const char *value, Reboot *reboot, struct err *err)
{
    if (slurm_keyword_matches((struct slurm_keyword){"RESUME", 1}, value))
        reboot->afterwards = REBOOT__AFTERWARDS__RESUMED;
    else if (slurm_keyword_matches((struct slurm_keyword){"DOWN", 1}, value))
        reboot->afterwards = REBOOT__AFTERWARDS__DOWN;
    else
        return err_set(err, ERR_INVALID, "Invalid state: %.80s; nextstate is RESUME or DOWN",
                       value);
    return ERR_NONE;
}

enum err_code scontrol_reboot(struct scontrol_request *request, struct err *err)
{
    Reboot reboot = REBOOT__INIT;
    reboot.manner = REBOOT__MANNER__WHEN_IDLE;
    char *nodes = NULL;
    for (size_t i = 0; i < request->count; i++) {
        char *word = request->words[i];
        const char *reason = value_for(word, "Reason", 6);
        const char *state = value_for(word, "NextState", 9);
        if (strcasecmp(word, "ASAP") == 0)
            reboot.manner = REBOOT__MANNER__ASAP;
        else if (reason)
            reboot.reason = without_quotes(reason, request->arena);
        else if (state)
            TRY(read_next_state(state, &reboot, err));
        else if (nodes || strchr(word, '='))
            return err_set(err, ERR_INVALID, "unexpected argument '%.80s'; see 'scontrol help'",
                           word);
        else
            nodes = word;
    }
    if (!nodes)
        return err_set(err, ERR_INVALID, "Missing node list. Specify ALL or a list of nodes");
    if (reboot.manner == REBOOT__MANNER__ASAP && !*reboot.reason)
        reboot.reason = "Reboot ASAP";
    return change_reboots(request, nodes, &reboot, err);
}

enum err_code scontrol_cancel_reboot(struct scontrol_request *request, struct err *err)
{
    return change_reboots(request, request->words[0], NULL, err);
}

static enum err_code update_nodes(struct scontrol_request *request, struct err *err)
{
    ActOnNodes act = ACT_ON_NODES__INIT;
    act.action = NODE_ACTION__SET_REASON;
    bool cancels_reboot = false;
    for (size_t i = 0; i < request->count; i++) {
        const char *state = value_for(request->words[i], "State", 1);
        if (state && slurm_keyword_matches((struct slurm_keyword){"CANCEL_REBOOT", 3}, state))
            cancels_reboot = true;
        else
            TRY(read_node_update(request->words[i], request->arena, &act, err));
    }
    if (!*act.nodes)
        return err_set(err, ERR_NO_SUCH_NODE, "NodeName is empty");
    if (cancels_reboot)
        return change_reboots(request, act.nodes, NULL, err);
    if (!*act.reason && act.action == NODE_ACTION__SET_REASON)
        return err_set(err, ERR_INVALID, "No changes specified");
    if (!*act.reason && (act.action == NODE_ACTION__DRAIN || act.action == NODE_ACTION__SET_DOWN))
        return err_set(err, ERR_INVALID,
                       "You must specify a reason when DOWNING or DRAINING a node: add Reason=WHY");
    if (strcmp(act.nodes, "ALL") == 0)
        TRY(name_every_node(request->arena, &act, err));
    return client_ask(CALL__BODY_ACT_ON_NODES, &act, request->arena, NULL, err);
}

/* The first row whose key is among the words decides what is updated. */
static const struct target {
    struct slurm_keyword keyword;
    scontrol_fn *update;
    size_t variant;
    const char *refusal;
} targets[] = {
    {{"JobId", 3}, update_jobs, true},
    {{"JobName", 4}, update_jobs, false},
    {{"Name", 2}, update_jobs, false},
    {{"ReservationName", 3}, scontrol_change_reservation, CHANGE_RESERVATION__VERB__UPDATE},
    {{"NodeName", 3}, update_nodes},
    {{"PartitionName", 3}, .refusal = SCONTROL_SITE_FILE_ONLY},
    {{"StepId", 4}, .refusal = "a step's time limit is fixed when it starts"},
    {{"FrontendName", 2}, .refusal = "there are no front ends"},
    {{"SlurmctldDebug", 2}, .refusal = "a daemon's log level is set when it starts"},
};

void scontrol_catalogue_targets(void)
{
    for (size_t i = 0; i < COUNT_OF(targets); i++)
        catalogue_add("update", targets[i].keyword.name,
                      targets[i].update ? OPTION_HONOURED : OPTION_REFUSED, targets[i].refusal);
}

enum err_code scontrol_update(struct scontrol_request *request, struct err *err)
{
    for (const struct target *target = targets; target < targets + COUNT_OF(targets); target++) {
        for (size_t i = 0; i < request->count; i++) {
            if (!value_for(request->words[i], target->keyword.name, target->keyword.shortest))
                continue;
            if (!target->update)
                return err_set(err, ERR_INVALID, "update %s is not supported: %s",
                               target->keyword.name, target->refusal);
            request->variant = target->variant;
            return target->update(request, err);
        }
    }
    return err_set(
        err, ERR_INVALID,
        "No valid entity in update command: give JobId=, JobName=, NodeName= or ReservationName=");
}
