#include "cli/sge/qhold.h"

#include <inttypes.h>
#include <string.h>

#include "base/indexset.h"
#include "base/say.h"
#include "cli/q_command.h"
#include "cli/report.h"

enum {
    EXIT_NO_SUCH_JOB = 3
};

struct qhold {
    struct sge_common common;
    struct sge_choice choice;
    const char *letters;
};

static const struct option_spec rows[] = {
    {"h", 0, "u|o|s", option_set_text, offsetof(struct qhold, letters),
     "the user's hold, or an administrator's"},
    SGE_HELP_OPTION,
    {"t", 0, "FIRST-LAST:STEP", sge_option_tasks, offsetof(struct qhold, choice.tasks),
     "only these tasks"},
    {"u", 0, "USERS", sge_option_add, offsetof(struct qhold, choice.users), "these users' jobs"},
};

static void tell(const struct sge_target *target, struct arena *arena)
{
    if (!*target->ref->tasks) {
        say_to(stdout, "modified hold of job %" PRIu64, target->ref->id);
        return;
    }
    for (size_t i = 0; i < target->count; i++) {
        AUTO_INDEXSET struct indexset tasks = {0};
        struct err none;
        if (indexset_parse(&tasks, sge_named_tasks(target, target->records[i], arena), &none))
            continue;
        INDEXSET_FOR_EACH (task, &tasks)
            printf("modified hold of job-array task %" PRIu64 ".%u\n", target->ref->id, task);
    }
}

enum err_code sge_change_holds(const char *letters, struct sge_targets *targets,
                               struct arena *arena, struct err *err)
{
    if (!*letters || letters[strspn(letters, "uosnUOS,")])
        return err_set(err, ERR_INVALID, "'%.60s' is not a kind of hold: give u, o or s", letters);
    ActOnJobs act = ACT_ON_JOBS__INIT;
    act.action = strpbrk(letters, "os") ? JOB_ACTION__HOLD
                 : strchr(letters, 'u') ? JOB_ACTION__USER_HOLD
                                        : JOB_ACTION__RELEASE;
    TRY(sge_act(&act, targets->items, targets->count, arena, err));
    for (size_t i = 0; i < targets->count; i++)
        if (!targets->items[i].failure)
            tell(&targets->items[i], arena);
    return ERR_NONE;
}

static int run(struct q_command *command, bool releases)
{
    struct qhold qhold = {{{&command->arena}}, .letters = "u"};
    int status = EXIT_SUCCESS;
    if (sge_line_finishes(&qhold.common, &(struct option_table){rows, COUNT_OF(rows)}, "[JOB]...",
                          command->argv, &status))
        return status;
    struct sge_targets targets;
    if (!sge_gather(&qhold.choice, &qhold.common, &targets))
        return EXIT_FAILURE;
    struct err err;
    bool is_sound = !qhold.letters[strspn(qhold.letters, "uos,")];
    if (sge_change_holds(releases && is_sound ? "n" : qhold.letters, &targets, &command->arena,
                         &err))
        return report_failure(&err);
    return targets.missing.count ? EXIT_NO_SUCH_JOB : sge_targets_status(&targets);
}

int sge_qhold(struct q_command *command)
{
    return run(command, false);
}

int sge_qrls(struct q_command *command)
{
    return run(command, true);
}
