/* qalter.c - changes jobs. Its options go on top of those that each job was submitted with. */
#include <inttypes.h>

#include "base/clock.h"
#include "base/strlist.h"
#include "cli/batch.h"
#include "cli/report.h"
#include "cli/sge/qhold.h"
#include "cli/sge/submission.h"
#include "dialect/sge/resources.h"
#include "model/wire.h"

struct change {
    struct arena *arena;
    struct sge_options wanted; /* the job, as it is to be */
    ActOnJobs act;
    struct sge_list told; /* what has been modified */
    bool changes_batch;
    bool changes_resources;
};

/* Whole parts are sent last, once they are known to be Grid Engine's to change. */
static void modify(struct change *change, JobField field, const char *what)
{
    if (field == JOB_FIELD__ALL_RESOURCES)
        change->changes_resources = change->changes_batch = true;
    else if (field == JOB_FIELD__MANNER_OF_RUNNING)
        change->changes_batch = true;
    else
        alteration_add_edit(&change->act, field, &change->wanted.submit, change->arena);
    if (what && !strings_contain(change->told.items, change->told.count, what))
        ARENA_PUSH(change->arena, change->told.items, change->told.count, (char *)what);
}

static void modify_by_row(struct change *change, const struct sge_option *row)
{
    JobField field = row->alteration.field;
    /* An empty list, as from a variable that is not set, must not start the job or lose its mail.
     */
    if ((field == JOB_FIELD__DEPENDENCIES && change->wanted.dependencies.n_terms == 0) ||
        (field == JOB_FIELD__MAIL_TO && !*change->wanted.request.mail_to))
        return;
    for (size_t i = 0; i < COUNT_OF(row->modifies); i++)
        modify(change, field, row->modifies[i]);
}

/* What -l and -q change depends on their values, and on -soft. */
static void modify_wishes(struct change *change, const struct sge_options *typed)
{
    if (typed->hard_time_s || typed->soft_time_s)
        modify(change, JOB_FIELD__TIME_LIMIT_S, "hard resource list");
    if (typed->hard.resources.count)
        modify(change, JOB_FIELD__ALL_RESOURCES, "hard resource list");
    if (typed->soft.resources.count)
        modify(change, JOB_FIELD__ALL_RESOURCES, "soft resource list");
    if (typed->hard.queues.count)
        modify(change, JOB_FIELD__ALL_RESOURCES, "hard queue list");
    if (typed->soft.queues.count)
        modify(change, JOB_FIELD__ALL_RESOURCES, "soft queue list");
}

static enum err_code plan_change(struct q_command *command, const struct sge_options *typed,
                                 const Job *job, struct change *change, struct err *err)
{
    struct arena *arena = change->arena;
    struct sge_options *wanted = &change->wanted;
    struct sge_list operands;
    char *folder = NULL;
    TRY(batch_find_folder(arena, &folder, err));
    TRY(sge_options_begin_over(wanted, job->request, typed->reading.now_ms, arena, err));
    TRY(sge_read_arguments(command, wanted, &operands, err));
    TRY(sge_settle_request(wanted, folder, err));
    for (size_t i = 0; i < wanted->given_count; i++)
        if (wanted->given[i]->alteration.kind == ALTERATION_OF_FIELD)
            modify_by_row(change, wanted->given[i]);
    modify_wishes(change, typed);
    if (!change->changes_batch &&
        wire_compare(wanted->batch.warning, job->request->batch->warning) == 0)
        return ERR_NONE;
    if (wanted->batch.dialect != DIALECT__GRID_ENGINE)
        return err_set(err, ERR_UNSUPPORTED,
                       "job %" PRIu64 " is of another dialect, whose own command can change that",
                       job->id);
    if (change->changes_resources) {
        TRY(sge_build_resources(wanted, err));
        alteration_add_edit(&change->act, JOB_FIELD__ALL_RESOURCES, &wanted->submit, arena);
    }
    sge_mark_folders(&wanted->request, arena);
    alteration_add_edit(&change->act, JOB_FIELD__MANNER_OF_RUNNING, &wanted->submit, arena);
    return ERR_NONE;
}

static enum err_code alter(struct q_command *command, const struct sge_options *typed,
                           struct sge_target *target, struct err *err)
{
    AUTO_ARENA struct arena arena = {0};
    struct change change = {&arena, .act = ACT_ON_JOBS__INIT};
    change.act.action = JOB_ACTION__UPDATE;
    TRY(plan_change(command, typed, target->records[target->count - 1], &change, err));
    if (change.act.n_edits == 0)
        return typed->holds ? ERR_NONE : err_set(err, ERR_INVALID, "no change is given");
    TRY(sge_act(&change.act, target, 1, &command->arena, err));
    for (size_t i = 0; !target->failure && i < change.told.count; i++)
        printf("modified %s of job %" PRIu64 "\n", change.told.items[i], target->ref->id);
    return ERR_NONE;
}

int sge_qalter(struct q_command *command)
{
    struct arena *arena = &command->arena;
    struct sge_options typed;
    sge_options_begin(&typed, SGE_QALTER, clock_wall_ms(), arena);
    struct sge_common common = {{arena}};
    struct sge_choice choice = {.in_full = true};
    struct err err;
    if (sge_read_arguments(command, &typed, &common.operands, &err) ||
        sge_list_add(&choice.users, typed.users ? typed.users : "", ", ", arena, &err))
        return report_failure(&err);
    report_notices(typed.reading.notices.items, typed.reading.notices.count);
    if (typed.help) {
        sge_show_help(&typed.reading.table, "JOB...");
        return EXIT_SUCCESS;
    }
    choice.tasks = typed.range.tasks;
    struct sge_targets targets;
    if (!sge_gather(&choice, &common, &targets))
        return EXIT_FAILURE;
    int status = EXIT_SUCCESS;
    for (size_t i = 0; i < targets.count; i++)
        if (alter(command, &typed, &targets.items[i], &err))
            status = report_failure(&err);
    if (typed.holds && sge_change_holds(typed.holds, &targets, arena, &err))
        return report_failure(&err);
    return status ? status : sge_targets_status(&targets);
}
