/* qmod.c - Grid Engine's qmod, which changes the state of jobs and queues. */
#include <inttypes.h>
#include <string.h>

#include "base/say.h"
#include "cli/calls.h"
#include "cli/commands.h"
#include "cli/report.h"
#include "cli/sge/queues.h"
#include "cli/sge/targets.h"
#include "dialect/sge/places.h"
#include "model/wire.h"

enum deed {
    NOTHING,
    CLEAR,
    SUSPEND,
    RESUME,
    RESCHEDULE,
    DISABLE,
    ENABLE,
};

struct qmod {
    struct sge_common common;
    enum deed deed;
    bool force;
};

static enum err_code set_deed(void *settings, const struct option_spec *option,
                              UNUSED const char *value, struct err *err)
{
    struct qmod *qmod = settings;
    if (qmod->deed && qmod->deed != option->field)
        return err_set(err, ERR_UNSUPPORTED, "one call does one thing");
    qmod->deed = (enum deed)option->field;
    return ERR_NONE;
}

static const struct option_spec rows[] = {
    {"cj", 0, NULL, set_deed, CLEAR, "clear the jobs' error state, so that they run again"},
    {"c"},
    {"cq", .help = "a queue has no error state; -e enables a host", .support = OPTION_REFUSED},
    {"d", 0, NULL, set_deed, DISABLE, "drain the hosts of these queues"},
    {"e", 0, NULL, set_deed, ENABLE, "let the hosts of these queues take jobs again"},
    {"f", 0, NULL, option_set_flag, offsetof(struct qmod, force),
     "reschedule even a job without -r y"},
    SGE_HELP_OPTION,
    {"rj", 0, NULL, set_deed, RESCHEDULE, "stop the jobs, and queue them again"},
    {"r"},
    {"rq", .help = "name the jobs, with -rj", .support = OPTION_REFUSED},
    {"sj", 0, NULL, set_deed, SUSPEND, "suspend the jobs; only the staff may"},
    {"s"},
    {"sq", .help = "name the jobs, with -sj", .support = OPTION_REFUSED},
    {"usj", 0, NULL, set_deed, RESUME, "resume the jobs; only the staff may"},
    {"us"},
    {"usq", .help = "name the jobs, with -usj", .support = OPTION_REFUSED},
};

/* A release would lift a user's hold too, so only the records that are in error are named. */
static void keep_those_in_error(struct sge_targets *targets, struct arena *arena)
{
    struct sge_targets kept = {.missing = targets->missing};
    for (size_t t = 0; t < targets->count; t++) {
        const struct sge_target *target = &targets->items[t];
        size_t count_before = kept.count;
        for (size_t i = 0; i < target->count; i++) {
            JobRef *ref = wire_copy(arena, target->ref);
            ref->tasks = sge_named_tasks(target, target->records[i], arena);
            if (target->records[i]->in_error && (*ref->tasks || !target->records[i]->array))
                ARENA_PUSH(arena, kept.items, kept.count,
                           ((struct sge_target){ref, target->records + i, 1}));
        }
        if (kept.count == count_before)
            printf("job %" PRIu64 " is not in error state\n", target->ref->id);
    }
    *targets = kept;
}

static enum err_code allow_reruns(struct sge_targets *targets, struct arena *arena, struct err *err)
{
    JobEdit edit = JOB_EDIT__INIT;
    edit.field = JOB_FIELD__NO_REQUEUE;
    ActOnJobs act = ACT_ON_JOBS__INIT;
    act.action = JOB_ACTION__UPDATE;
    act.edits = &(JobEdit *){&edit};
    act.n_edits = 1;
    return sge_act(&act, targets->items, targets->count, arena, err);
}

static int change_jobs(struct qmod *qmod, struct arena *arena)
{
    static const struct {
        JobAction action;
        const char *said;
    } deeds[] = {
        [CLEAR] = {JOB_ACTION__RELEASE, "cleared error state of"},
        [SUSPEND] = {JOB_ACTION__SUSPEND, "- suspended"},
        [RESUME] = {JOB_ACTION__RESUME, "- unsuspended"},
        [RESCHEDULE] = {JOB_ACTION__REQUEUE, "pushed rescheduling of"},
    };
    struct sge_choice choice = {0};
    struct sge_targets targets;
    if (!sge_gather(&choice, &qmod->common, &targets))
        return EXIT_FAILURE;
    if (qmod->deed == CLEAR)
        keep_those_in_error(&targets, arena);
    ActOnJobs act = ACT_ON_JOBS__INIT;
    act.action = deeds[qmod->deed].action;
    struct err err;
    if ((qmod->deed == RESCHEDULE && qmod->force && allow_reruns(&targets, arena, &err)) ||
        sge_act(&act, targets.items, targets.count, arena, &err))
        return report_failure(&err);
    for (size_t i = 0; i < targets.count; i++) {
        const JobRef *ref = targets.items[i].ref;
        if (!targets.items[i].failure)
            say_to(stdout, "%s %s job%s %" PRIu64 "%s%s", sge_own_name(), deeds[qmod->deed].said,
                   *ref->tasks ? "-array task" : "", ref->id, *ref->tasks ? "." : "", ref->tasks);
    }
    return sge_targets_status(&targets);
}

static enum err_code change_hosts(const struct qmod *qmod, struct arena *arena, struct err *err)
{
    struct sge_list places = {0};
    for (size_t i = 0; i < qmod->common.operands.count; i++)
        TRY(sge_list_add(&places, qmod->common.operands.items[i], ", ", arena, err));
    struct sge_list named = {0};
    for (size_t i = 0; i < places.count; i++)
        ARENA_PUSH(arena, named.items, named.count,
                   (char *)sge_read_place(places.items[i], arena).host);
    ClusterInfo *cluster = NULL;
    TRY(call_list_likely_nodes(named.items, named.count, arena, &cluster, err));
    struct sge_instances instances = sge_find_instances(cluster, &places, arena);
    if (places.count == 0 || instances.count == 0)
        return err_set(err, ERR_INVALID, "invalid queue \"%.200s\"", sge_list_text(&places, arena));
    struct sge_list hosts = {0};
    for (size_t i = 0; i < instances.count; i++)
        ARENA_PUSH(arena, hosts.items, hosts.count, instances.items[i].node->status->name);
    ActOnNodes act = ACT_ON_NODES__INIT;
    act.nodes = sge_list_text(&hosts, arena);
    act.action = qmod->deed == DISABLE ? NODE_ACTION__DRAIN : NODE_ACTION__UNDRAIN;
    act.reason = qmod->deed == DISABLE ? "disabled by qmod" : "";
    TRY(client_ask(CALL__BODY_ACT_ON_NODES, &act, arena, NULL, err));
    for (size_t i = 0; i < instances.count; i++)
        say_to(stdout, "%s changed state of \"%s\" (%s)", sge_own_name(), instances.items[i].name,
               qmod->deed == DISABLE ? "disabled" : "enabled");
    return ERR_NONE;
}

int qmod_main(UNUSED int argc, char **argv)
{
    AUTO_ARENA struct arena arena = {0};
    struct qmod qmod = {{{&arena}}};
    int status = EXIT_SUCCESS;
    if (sge_line_finishes(&qmod.common, &(struct option_table){rows, COUNT_OF(rows)},
                          "JOB...|QUEUE...", argv, &status))
        return status;
    struct err err;
    if (qmod.deed == NOTHING) {
        err_fill(&err, ERR_INVALID, "nothing to do: see -help");
        return report_failure(&err);
    }
    if (qmod.deed != DISABLE && qmod.deed != ENABLE)
        return change_jobs(&qmod, &arena);
    return change_hosts(&qmod, &arena, &err) ? report_failure(&err) : EXIT_SUCCESS;
}
