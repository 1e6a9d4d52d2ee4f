/* qdel.c - Grid Engine's qdel. */
#include <inttypes.h>
#include <string.h>

#include "base/say.h"
#include "cli/q_command.h"
#include "cli/report.h"
#include "cli/sge/targets.h"

struct qdel {
    struct sge_common common;
    struct sge_choice choice;
};

static const struct option_spec rows[] = {
    {"f", 0, NULL, NULL, 0, "delete it even if its node is silent, as is always done"},
    SGE_HELP_OPTION,
    {"t", 0, "FIRST-LAST:STEP", sge_option_tasks, offsetof(struct qdel, choice.tasks),
     "delete only these tasks"},
    {"u", 0, "USERS", sge_option_add, offsetof(struct qdel, choice.users),
     "delete these users' jobs, or those of them that are named"},
};

static void tell(const struct sge_target *target, const char *user, struct arena *arena)
{
    uint64_t id = target->ref->id;
    bool any_waited = false;
    for (size_t i = 0; i < target->count; i++) {
        const Job *job = target->records[i];
        const char *tasks = sge_named_tasks(target, job, arena);
        if (job->array && !*tasks)
            continue;
        if (job->cancelled_by_user)
            say_to(stdout, "job %" PRIu64 " is already in deletion", id);
        else if (job->state != JOB_STATE__PENDING)
            say_to(stdout, "%s has registered the job%s %" PRIu64 "%s%s for deletion", user,
                   *tasks ? "-array task" : "", id, *tasks ? "." : "", tasks);
        else if (!*target->ref->tasks)
            any_waited = true;
        else if (strpbrk(tasks, "-,"))
            say_to(stdout, "%s has deleted job-array tasks %s of job %" PRIu64, user, tasks, id);
        else
            say_to(stdout, "%s has deleted job-array task %" PRIu64 ".%s", user, id, tasks);
    }
    if (any_waited)
        say_to(stdout, "%s has deleted job %" PRIu64, user, id);
}

int sge_qdel(struct q_command *command)
{
    struct qdel qdel = {{{&command->arena}}};
    int status = EXIT_SUCCESS;
    if (sge_line_finishes(&qdel.common, &(struct option_table){rows, COUNT_OF(rows)}, "[JOB]...",
                          command->argv, &status))
        return status;
    struct sge_targets targets;
    if (!sge_gather(&qdel.choice, &qdel.common, &targets))
        return EXIT_FAILURE;
    ActOnJobs act = ACT_ON_JOBS__INIT;
    act.action = JOB_ACTION__CANCEL;
    struct err err;
    if (sge_act(&act, targets.items, targets.count, &command->arena, &err))
        return report_failure(&err);
    const char *user = sge_own_name();
    for (size_t i = 0; i < targets.count; i++)
        if (!targets.items[i].failure)
            tell(&targets.items[i], user, &command->arena);
    return sge_targets_status(&targets);
}
