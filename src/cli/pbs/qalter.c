/* qalter.c - changes a job, by qsub's options. They are read over what the job was submitted with,
 * and the parts of the request that they touch are sent. */
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"
#include "cli/calls.h"
#include "cli/pbs/common.h"
#include "cli/report.h"
#include "dialect/pbs/request.h"
#include "dialect/pbs/values.h"
#include "model/wire.h"

struct change {
    struct arena *arena;
    const Job *job;
    struct pbs_request request;
    ActOnJobs act;
    Batch *batch; /* the job's, as it is to be */
    bool changes_batch;
    bool changes_resources;
};

static char *from_here(const struct change *change, char *path)
{
    return strchr("/~$", *path)
               ? path
               : arena_printf(change->arena, "%s/%s", change->request.folder, path);
}

static bool is_pbs(const Job *job)
{
    Dialect dialect = job->request->batch->dialect;
    return dialect == DIALECT__TORQUE || dialect == DIALECT__PBS_PRO;
}

static struct alteration alteration_of(const struct pbs_setting *setting)
{
    const struct pbs_name *row = pbs_row_of(setting->name);
    struct alteration stated = row ? row->alteration : (struct alteration){0};
    if (!stated.kind && text_starts_with(setting->name, PBS_RESOURCE))
        return (struct alteration){ALTERATION_OF_FIELD, JOB_FIELD__ALL_RESOURCES};
    return stated;
}

/* A new job starts there by default, so translating these sets nothing. */
static bool asks_for_home(const struct pbs_setting *setting)
{
    bool starts_here = true;
    struct err unreadable;
    if (strcmp(setting->name, PBS_RESOURCE "wd") == 0)
        return !pbs_parse_flag(setting->value, &starts_here, &unreadable) && !starts_here;
    return strcmp(setting->name, "sandbox") == 0 && strcasecmp(setting->value, "home") == 0;
}

/* The setting is translated again, into the job's own Batch. */
static enum err_code edit_batch(struct change *change, const struct pbs_setting *setting,
                                struct err *err)
{
    JobRequest *asked = change->request.submit->request;
    Batch *built = asked->batch;
    Batch *batch = asked->batch = change->batch;
    enum err_code code = pbs_apply_name(&change->request, pbs_row_of(setting->name), setting, err);
    asked->batch = built;
    if (strcmp(setting->name, "Output_Path") == 0)
        batch->output = from_here(change, batch->output);
    if (strcmp(setting->name, "Error_Path") == 0)
        batch->error = from_here(change, batch->error);
    if (asks_for_home(setting))
        batch->work_folder = change->job->owner->home;
    change->changes_batch = true;
    return code;
}

static enum err_code edit(struct change *change, const struct pbs_setting *setting, struct err *err)
{
    struct alteration alteration = alteration_of(setting);
    const struct pbs_depend *depend = &change->request.depend;
    const char *label = pbs_setting_label(change->request.options, setting);
    if (alteration.kind == ALTERATION_APART)
        return ERR_NONE;
    if (alteration.kind == ALTERATION_UNSTATED)
        return err_set(err, ERR_UNSUPPORTED, "%s " ALTERATION_REFUSAL, label);
    if (alteration.field == JOB_FIELD__DEPENDENCIES && (depend->before || depend->on))
        return err_set(err, ERR_UNSUPPORTED, "%s: before and on " ALTERATION_REFUSAL, label);
    if (alteration.field == JOB_FIELD__MANNER_OF_RUNNING) {
        if (!is_pbs(change->job) && pbs_traits_of(setting->name) & PBS_KEPT)
            return err_set(err, ERR_UNSUPPORTED, "%s cannot be changed: the job is not PBS's",
                           label);
        return edit_batch(change, setting, err);
    }
    if (alteration.field != JOB_FIELD__ALL_RESOURCES)
        alteration_add_edit(&change->act, alteration.field, change->request.submit, change->arena);
    else if (is_pbs(change->job))
        change->changes_resources = change->changes_batch = true;
    else
        return err_set(err, ERR_UNSUPPORTED,
                       "%s: the job is not PBS's, so its own dialect must change its resources",
                       label);
    return ERR_NONE;
}

static void add_parts(struct change *change)
{
    const Resources *had = change->job->request->resources;
    const Submit *wanted = change->request.submit;
    JobRequest *asked = wanted->request;
    if (is_pbs(change->job)) {
        change->batch->attributes = asked->batch->attributes;
        change->batch->n_attributes = asked->batch->n_attributes;
    }
    if (change->changes_resources) {
        change->batch->limits = asked->batch->limits;
        change->batch->n_limits = asked->batch->n_limits;
    }
    if (asked->resources->n_partitions == 0) {
        asked->resources->partitions = had->partitions;
        asked->resources->n_partitions = had->n_partitions;
    }
    asked->batch = change->batch;
    if (change->changes_resources)
        alteration_add_edit(&change->act, JOB_FIELD__ALL_RESOURCES, wanted, change->arena);
    if (change->changes_batch)
        alteration_add_edit(&change->act, JOB_FIELD__MANNER_OF_RUNNING, wanted, change->arena);
}

/* Of an array, one that still waits, if any does. */
static enum err_code find_job(struct q_command *command, JobRef *ref, const Job **job,
                              struct err *err)
{
    JobFilter *filter = job_filter_new(ref, &command->arena);
    ListJobs asked = LIST_JOBS__INIT;
    asked.filter = filter;
    JobList *jobs = NULL;
    TRY(pbs_list_jobs(command, &asked, &jobs, err));
    if (jobs->n_jobs == 0)
        return err_set(err, ERR_NO_SUCH_JOB, "there is no such job");
    *job = jobs->jobs[0];
    for (size_t i = 0; i < jobs->n_jobs; i++)
        if (jobs->jobs[i]->state == JOB_STATE__PENDING)
            *job = jobs->jobs[i];
    return ERR_NONE;
}

static enum err_code alter(struct q_command *command, const struct pbs_options *typed,
                           const char *operand, struct err *err)
{
    struct arena *arena = &command->arena;
    struct pbs_options options = {{arena}};
    for (size_t i = 0; i < typed->count; i++)
        ARENA_PUSH(arena, options.settings, options.count, typed->settings[i]);
    AUTO_FREE char *folder = getcwd(NULL, 0);
    struct change change = {
        arena, NULL, {&options, clock_wall_ms(), folder ? folder : "/"}, ACT_ON_JOBS__INIT};
    JobRef *ref = NULL;
    TRY(pbs_read_id(command, operand, &ref, err));
    TRY(find_job(command, ref, &change.job, err));
    if (is_pbs(change.job))
        pbs_read_job(&options, change.job->request);
    TRY(pbs_build_request(&change.request, err));
    report_notices(options.notices.items, options.notices.count);
    change.batch = wire_copy(arena, change.job->request->batch);
    for (size_t i = 0; i < typed->count; i++)
        TRY(edit(&change, &typed->settings[i], err));
    add_parts(&change);
    change.act.action = JOB_ACTION__UPDATE;
    if (change.act.n_edits)
        TRY(pbs_act(command, &change.act, ref, err));
    const char *hold = pbs_value(typed, "Hold_Types");
    if (!hold)
        return ERR_NONE;
    ActOnJobs act = ACT_ON_JOBS__INIT;
    act.action = strpbrk(hold, "os") ? JOB_ACTION__HOLD : JOB_ACTION__USER_HOLD;
    if (*hold == 'n')
        act.action = JOB_ACTION__RELEASE;
    return pbs_act(command, &act, ref, err);
}

/* Unlike qsub's, its -h takes a value, and is the same as -W Hold_Types. */
static void spell_out_hold(struct q_command *command)
{
    for (char **word = command->argv + 1; *word; word++) {
        bool is_joined = text_starts_with(*word, "-h") && (*word)[2];
        if (!is_joined && (strcmp(*word, "-h") != 0 || !word[1]))
            continue;
        char *types =
            arena_printf(&command->arena, "-WHold_Types=%s", is_joined ? *word + 2 : word[1]);
        *word = types;
        if (!is_joined)
            *++word = types;
    }
}

int pbs_qalter(struct q_command *command)
{
    struct pbs_options typed = {{&command->arena}};
    const struct pbs_syntax syntax = {&typed.table, "OPTION... JOB...", .describes_job = true};
    struct err err;
    spell_out_hold(command);
    if (pbs_read_command_line(&typed, command->argc, command->argv, &err))
        return pbs_refuse_usage(&syntax, &err);
    if (pbs_answer_questions(command, &syntax,
                             (struct pbs_common){typed.wants_help, typed.wants_version}))
        return EXIT_SUCCESS;
    if (typed.operand_count == 0 || typed.count == 0) {
        err_fill(&err, ERR_INVALID, "it takes a change and a job");
        return pbs_refuse_usage(&syntax, &err);
    }
    report_notices(typed.notices.items, typed.notices.count);
    int status = EXIT_SUCCESS;
    for (char **operand = typed.operands; *operand; operand++)
        if (alter(command, &typed, *operand, &err))
            status = pbs_fail(command, &err, *operand);
    return status;
}
