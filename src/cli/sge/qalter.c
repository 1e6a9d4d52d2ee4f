/* qalter.c - changes jobs. Its options go on top of those that each job was submitted with. */
#include <inttypes.h>
#include <unistd.h>

#include "base/clock.h"
#include "cli/batch.h"
#include "cli/report.h"
#include "cli/sge/qhold.h"
#include "cli/sge/submission.h"
#include "dialect/sge/resources.h"
#include "model/wire.h"

struct change {
    struct arena *arena;
    const struct sge_options *given; /* on the command line alone */
    JobRequest *request;             /* as it is to be */
    ActOnJobs act;
    struct sge_list told; /* what has been modified */
};

static JobEdit *edit(struct change *change, JobField field, const char *what)
{
    JobEdit *made = wire_new(change->arena, &job_edit__descriptor);
    made->field = field;
    ARENA_PUSH(change->arena, change->act.edits, change->act.n_edits, made);
    if (what)
        ARENA_PUSH(change->arena, change->told.items, change->told.count, (char *)what);
    return made;
}

static void edit_plain_fields(struct change *change)
{
    const struct sge_options *given = change->given;
    const JobRequest *request = change->request;
    const struct {
        bool is_given;
        JobField field;
        const char *what;
        char *text;
        int64_t number;
    } rows[] = {
        {given->has_priority, JOB_FIELD__NICE, "priority", "", request->nice},
        {given->job.wckey != NULL, JOB_FIELD__WCKEY, "account", request->wckey},
        {given->job.account != NULL, JOB_FIELD__ACCOUNT, "project", request->account},
        {given->begin_ms != 0, JOB_FIELD__BEGIN_MS, "start time", "", request->begin_ms},
        {given->hard_time_s || given->soft_time_s, JOB_FIELD__TIME_LIMIT_S,
         given->hard.resources.count ? NULL : "hard resource list", "", request->time_limit_s},
        {given->has_mail, JOB_FIELD__MAIL_EVENTS, "mail options", "", request->mail_events},
        {given->mail_to.count > 0, JOB_FIELD__MAIL_TO, "mail list", request->mail_to},
        {given->job.name != NULL, JOB_FIELD__NAME, "job name", request->name},
        {given->rerun != SGE_UNSAID, JOB_FIELD__NO_REQUEUE, "restart behaviour", "",
         request->no_requeue},
        {given->has_throttle, JOB_FIELD__THROTTLE, "task concurrency", "", given->throttle},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        if (!rows[i].is_given)
            continue;
        JobEdit *made = edit(change, rows[i].field, rows[i].what);
        made->text = rows[i].text;
        made->number = rows[i].number;
    }
    if (given->predecessors.count || given->array_predecessors.count)
        edit(change, JOB_FIELD__DEPENDENCIES, "job id hold list")->dependencies =
            sge_build_dependencies(given);
}

/* Notes what is to change in the Batch and the resources, and tells whether the latter are. */
static bool list_other_changes(struct change *change)
{
    const struct sge_options *given = change->given;
    const struct {
        bool is_given;
        bool is_resource;
        char *what;
    } rows[] = {
        {given->work_folder != NULL, false, "working directory"},
        {given->batch.error != NULL, false, "stderr path list"},
        {given->join != SGE_UNSAID, false, "output merge behaviour"},
        {given->batch.output != NULL, false, "stdout path list"},
        {given->batch.input != NULL, false, "stdin path list"},
        {given->shell != NULL, false, "shell list"},
        {given->notify, false, "notify behaviour"},
        {given->has_context, false, "context"},
        {given->hard.resources.count > 0, true, "hard resource list"},
        {given->soft.resources.count > 0, true, "soft resource list"},
        {given->parallel != NULL, true, "parallel environment"},
        {given->parallel != NULL, true, "slot range"},
        {given->hard.queues.count > 0, true, "hard queue list"},
        {given->soft.queues.count > 0, true, "soft queue list"},
        {given->master_queues.count > 0, true, "master hard queue list"},
        {given->reservation != NULL, true, "advance reservation"},
    };
    bool has_resources = false;
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        if (rows[i].is_given)
            ARENA_PUSH(change->arena, change->told.items, change->told.count, rows[i].what);
        has_resources |= rows[i].is_given && rows[i].is_resource;
    }
    return has_resources;
}

/* Resources add to the job's, and queues take the place of its own. */
static enum err_code merge_options(struct q_command *command, const struct change *change,
                                   struct sge_options *merged, struct err *err)
{
    const struct sge_options *given = change->given;
    struct sge_list operands;
    sge_options_begin(merged, SGE_QALTER, given->reading.now_ms, change->arena);
    TRY(sge_recall_options(merged, change->request, err));
    if (given->hard.queues.count)
        merged->hard.queues.count = 0;
    if (given->soft.queues.count)
        merged->soft.queues.count = 0;
    if (given->master_queues.count)
        merged->master_queues.count = 0;
    return sge_read_arguments(command, merged, &operands, err);
}

static enum err_code plan_change(struct q_command *command, struct change *change, const Job *job,
                                 struct err *err)
{
    char *folder = NULL;
    TRY(batch_find_folder(change->arena, &folder, err));
    JobRequest *request = change->request = wire_copy(change->arena, job->request);
    struct sge_options merged;
    TRY(merge_options(command, change, &merged, err));
    sge_amend_request(&merged, folder, request);
    edit_plain_fields(change);
    size_t plain_count = change->told.count;
    bool has_resources = list_other_changes(change);
    if (change->told.count == plain_count &&
        wire_compare(request->batch->warning, job->request->batch->warning) == 0)
        return ERR_NONE;
    if (request->batch->dialect != DIALECT__GRID_ENGINE)
        return err_set(err, ERR_UNSUPPORTED,
                       "job %" PRIu64 " is of another dialect, whose own command can change that",
                       job->id);
    if (has_resources) {
        TRY(sge_build_resources(&merged, request, err));
        edit(change, JOB_FIELD__ALL_RESOURCES, NULL)->request = request;
    }
    sge_mark_folders(request, change->arena);
    edit(change, JOB_FIELD__MANNER_OF_RUNNING, NULL)->request = request;
    return ERR_NONE;
}

static enum err_code alter(struct q_command *command, const struct sge_options *given,
                           struct sge_target *target, struct err *err)
{
    AUTO_ARENA struct arena arena = {0};
    struct change change = {&arena, given, .act = ACT_ON_JOBS__INIT};
    change.act.action = JOB_ACTION__UPDATE;
    TRY(plan_change(command, &change, target->records[target->count - 1], err));
    if (change.act.n_edits == 0)
        return given->holds ? ERR_NONE : err_set(err, ERR_INVALID, "no change is given");
    TRY(sge_act(&change.act, target, 1, &command->arena, err));
    for (size_t i = 0; !target->failure && i < change.told.count; i++)
        printf("modified %s of job %" PRIu64 "\n", change.told.items[i], target->ref->id);
    return ERR_NONE;
}

int sge_qalter(struct q_command *command)
{
    struct arena *arena = &command->arena;
    struct sge_options given;
    sge_options_begin(&given, SGE_QALTER, clock_wall_ms(), arena);
    struct sge_common common = {{arena}};
    struct sge_choice choice = {.in_full = true};
    struct err err;
    if (sge_read_arguments(command, &given, &common.operands, &err) ||
        sge_list_add(&choice.users, given.users ? given.users : "", ", ", arena, &err))
        return report_failure(&err);
    report_notices(given.reading.notices.items, given.reading.notices.count);
    if (given.help) {
        sge_show_help(&given.reading.table, "JOB...");
        return EXIT_SUCCESS;
    }
    choice.tasks = given.range.tasks;
    struct sge_targets targets;
    if (!sge_gather(&choice, &common, &targets))
        return EXIT_FAILURE;
    int status = EXIT_SUCCESS;
    for (size_t i = 0; i < targets.count; i++)
        if (alter(command, &given, &targets.items[i], &err))
            status = report_failure(&err);
    if (given.holds && sge_change_holds(given.holds, &targets, arena, &err))
        return report_failure(&err);
    return status ? status : sge_targets_status(&targets);
}
