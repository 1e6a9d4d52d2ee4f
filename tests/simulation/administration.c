/* administration.c - commands on nodes, reservations, accounts and the rest of the site. */
#include <string.h>

#include "core/jobs/jobs.h"
#include "head.h"
#include "model/job.h"
#include "recount.h"
#include "sched/queue/charges.h"
#include "workload.h"

static void as_root(enum tally tally, Call call)
{
    command_run((struct command){ADMIN, tally}, call);
}

static char *some_nodes(void)
{
    return ANY_TEXT("n0", "n1", "n2", "n3", "n4", "n[1-2]", "n[2-3]");
}

void act_on_nodes(char *nodes, NodeAction action)
{
    as_root(TALLY_ACTIONS_ON_NODES, CALL(ACT_ON_NODES, act_on_nodes,
                                         MAKE(ActOnNodes, act_on_nodes, .nodes = nodes,
                                              .action = action, .reason = "fan")));
}

static void change_nodes(void)
{
    NodeAction action = one_in(3) ? NODE_ACTION__RETURN_TO_SERVICE : roll(0, 4);
    act_on_nodes(some_nodes(), action);
}

static void add_edit(ChangeReservation *change, ReservationEdit__Key key, int64_t number,
                     char *text)
{
    PUSH(change, edits,
         MAKE(ReservationEdit, reservation_edit, .key = key, .number = number, .text = text));
}

static ChangeReservation *new_change(ChangeReservation__Verb verb, char *name)
{
    return MAKE(ChangeReservation, change_reservation, .verb = verb, .name = name,
                .callers_zone = "UTC");
}

static void reserve(void)
{
    ChangeReservation *change =
        new_change(one_in(3) ? roll(0, 2) : 0, one_in(4) ? "outage" : "course");
    if (change->verb == CHANGE_RESERVATION__VERB__CREATE) {
        add_edit(change, RESERVATION_EDIT__KEY__START, head_wall_ms() + roll(0, 60000), NULL);
        add_edit(change, RESERVATION_EDIT__KEY__GROUPS, 0, NULL);
        PUSH(change->edits[1], guests, MAKE(Guest, guest, .name = "odd", .id = 1));
        PUSH(change->edits[1], guests, MAKE(Guest, guest, .name = "even", .id = 0));
        add_edit(change, RESERVATION_EDIT__KEY__FLAGS,
                 ANY(int, 0, RESERVATION_FLAG__FLEX, RESERVATION_FLAG__HOURLY,
                     RESERVATION_FLAG__OVERLAP, RESERVATION_FLAG__MAINT) |
                     (one_in(3) ? 0 : RESERVATION_FLAG__IGNORE_JOBS),
                 NULL);
        if (one_in(4))
            add_edit(change, RESERVATION_EDIT__KEY__CORE_COUNT, 2, NULL);
        if (one_in(6))
            add_edit(change, RESERVATION_EDIT__KEY__EVICTS, 1, NULL);
    }
    if (change->verb != CHANGE_RESERVATION__VERB__DELETE) {
        add_edit(change, RESERVATION_EDIT__KEY__DURATION, roll(60, 600), NULL);
        if (one_in(4))
            add_edit(change, RESERVATION_EDIT__KEY__NODE_COUNT, 1, NULL);
        else
            add_edit(change, RESERVATION_EDIT__KEY__NODES, 0, some_nodes());
    }
    as_root(TALLY_CHANGES_OF_RESERVATIONS, CALL(CHANGE_RESERVATION, change_reservation, change));
}

static void change_accounts(void)
{
    ChangeAccounts *changes = MAKE(ChangeAccounts, change_accounts, .n_changes = 0);
    AccountChange *change = MAKE(AccountChange, account_change, .verb = roll(0, 2));
    PUSH(changes, changes, change);
    Limit *limit = MAKE(Limit, limit, .kind = roll(0, LIMIT_KIND__LIMIT_GPUS));
    limit->scope = roll(LIMIT_SCOPE__IN_TOTAL, LIMIT_SCOPE__FOR_EACH_USER);
    limit->value = roll(2, 8) * (limit->kind == LIMIT_KIND__LIMIT_MEMORY_MIB ? INT64_C(1024) : 1);
    char *user = name_of(roll(ALICE, DAVE));
    switch (roll(0, 3)) {
    case 0:
        change->user = MAKE(User, user, .name = user);
        PUSH(change->user, limits, limit);
        break;
    case 1:
        change->verb = ACCOUNT_VERB__MODIFY_RECORD;
        change->account = MAKE(Account, account, .name = "physics");
        PUSH(change, fields, ACCOUNT_FIELD__RESET_USAGE);
        break;
    default:
        change->account = MAKE(Account, account, .name = "visitors");
        PUSH(change->account, limits, limit);
        if (change->verb == ACCOUNT_VERB__ADD_RECORD)
            PUSH(changes, changes,
                 MAKE(AccountChange, account_change,
                      .member = MAKE(Member, member, .account = "visitors", .name = user)));
    }
    as_root(TALLY_CHANGES_OF_ACCOUNTS, CALL(CHANGE_ACCOUNTS, change_accounts, changes));
}

static void change_condo_members(void)
{
    ChangeCondoMembers *change =
        MAKE(ChangeCondoMembers, change_condo_members, .condo = ANY_TEXT("a", "b"));
    change->remove = one_in(3);
    PUSH(change, users, "dave");
    as_root(TALLY_CHANGES_OF_CONDO_MEMBERS,
            CALL(CHANGE_CONDO_MEMBERS, change_condo_members, change));
}

static void change_reboots(char *nodes, Reboot *reboot)
{
    as_root(TALLY_OTHER_CALLS, CALL(CHANGE_REBOOTS, change_reboots,
                                    MAKE(ChangeReboots, change_reboots, nodes, reboot)));
}

static void reboot_nodes(void)
{
    Reboot *reboot = one_in(5) ? NULL : MAKE(Reboot, reboot, .manner = roll(0, 2));
    change_reboots(some_nodes(), reboot);
}

static void change_advisory(ChangeAdvisory__Verb verb, Advisory *advisory)
{
    advisory->name = "flaw";
    as_root(TALLY_CHANGES_OF_ADVISORIES,
            CALL(CHANGE_ADVISORY, change_advisory,
                 MAKE(ChangeAdvisory, change_advisory, verb, advisory)));
}

static void advise(void)
{
    ChangeAdvisory__Verb verb = one_in(2) ? roll(0, 4) : 0;
    Advisory *advisory = MAKE(Advisory, advisory, .summary = "a flaw", .nodes = some_nodes());
    advisory->severity = roll(ADVISORY__SEVERITY__HIGH, ADVISORY__SEVERITY__CRITICAL);
    advisory->fix = verb == CHANGE_ADVISORY__VERB__UPDATE ? "a patch" : "";
    advisory->exempt = verb == CHANGE_ADVISORY__VERB__EXEMPT ? advisory->nodes : "";
    change_advisory(verb, advisory);
}

static void repair(void)
{
    ChangeRepair *change = MAKE(ChangeRepair, change_repair, .action = one_in(2) ? roll(0, 2) : 0);
    change->fault = MAKE(Fault, fault, .node = TEXT("n%d", roll(0, 4)), .problem = "a fan");
    change->fault->id = change->action == REPAIR_ACTION__REPAIR_OPEN ? 0 : 1;
    change->drain = change->resume = one_in(2);
    as_root(TALLY_CHANGES_OF_REPAIRS, CALL(CHANGE_REPAIR, change_repair, change));
}

enum {
    ASSET_FIELD_RETIRES = 10
};

static void set_retirement(char *node, char *date)
{
    AssetEdit *edit = MAKE(AssetEdit, asset_edit, .node = node);
    PUSH(edit, values, MAKE(AssetValue, asset_value, ASSET_FIELD_RETIRES, date));
    ChangeInventory *change = MAKE(ChangeInventory, change_inventory, .force = true);
    PUSH(change, edits, edit);
    as_root(TALLY_CHANGES_OF_INVENTORY, CALL(CHANGE_INVENTORY, change_inventory, change));
}

static void retire_node(void)
{
    set_retirement("n1", ANY_TEXT("", "2027-01-15T07:58:00", "2027-01-15T08:02:00"));
}

static void report_space(enum who who, uint64_t files)
{
    SpaceList *list = MAKE(SpaceList, space_list, .n_spaces = 0);
    PUSH(list, spaces,
         MAKE(Space, space, .filesystem = "scratch", .id = who, .name = name_of(who),
              .files = files, .at_ms = head_wall_ms()));
    as_root(TALLY_REPORTS_OF_SPACE, CALL(RECORD_SPACE, record_space, list));
}

static void fill_quota(void)
{
    report_space(ALICE, roll(5, 25));
}

static void look(void)
{
    Empty *nothing = MAKE(Empty, empty, );
    const Call calls[] = {
        CALL(PING, ping, nothing),
        CALL(LIST_CLUSTER, list_cluster, MAKE(ListCluster, list_cluster, .folded = one_in(2))),
        CALL(LIST_CONDOS, list_condos, nothing),
        CALL(LIST_SCHEDULED_RUNS, list_scheduled_runs, nothing),
        CALL(LIST_FILESYSTEMS, list_filesystems, nothing),
        CALL(LIST_ADVISORIES, list_advisories, nothing),
        CALL(READ_CRONTAB, read_crontab, nothing),
        CALL(LIST_DRIFT, list_drift, MAKE(ListDrift, list_drift, .with_matching = true)),
        CALL(LIST_REPAIRS, list_repairs, MAKE(ListRepairs, list_repairs, .with_closed = true)),
        CALL(LIST_INVENTORY, list_inventory, MAKE(ListInventory, list_inventory, .nodes = "")),
        CALL(LIST_SPACE, list_space, MAKE(ListSpace, list_space, .everyone = true)),
        CALL(READ_STATISTICS, read_statistics, MAKE(ReadStatistics, read_statistics, .reset = 0)),
        CALL(LIST_PATHS_IN_USE, list_paths_in_use,
             MAKE(ListPathsInUse, list_paths_in_use, .filesystem = "scratch")),
    };
    as_root(TALLY_LISTINGS, calls[roll(0, COUNT_OF(calls) - 1)]);
}

void administer(void)
{
    static const struct chance deeds[] = {
        {8, change_nodes}, {10, reserve}, {6, change_accounts}, {3, change_condo_members},
        {3, reboot_nodes}, {2, advise},   {2, repair},          {1, retire_node},
        {2, fill_quota},   {6, look}};
    draw(deeds, COUNT_OF(deeds));
}

/* A limit is held against the least that a job could take, so one may pass that takes more. */
static bool is_over_a_limit_alone(const struct core *core, const struct job *job)
{
    if (core->active.count > 0 || !queue_has(&job->entry) ||
        bitmap_count(core->queue->usable) < core->site->node_count)
        return false;
    struct clearance clearance = charges_clear(core->queue, job->entry.lane, false);
    return job->entry.terms->charge_count > 0 && (!clearance.possible || clearance.obstacle);
}

static bool can_never_run(const struct core *core, const struct job *job)
{
    Reason reason = job->record.reason;
    return job->is_unfit || is_over_a_limit_alone(core, job) ||
           reason == REASON__DEPENDENCY_FAILED || reason == REASON__RESERVATION_GONE ||
           reason == REASON__RESERVATION_UNFIT;
}

static void mend_job(const struct core *core, const struct job *job)
{
    const Job *record = &job->record;
    JobAction action = JOB_ACTION__CANCEL;
    if (record->state == JOB_STATE__SUSPENDED && !record->resuming)
        action = JOB_ACTION__RESUME;
    else if (record->state == JOB_STATE__PENDING && record->hold)
        action = JOB_ACTION__RELEASE;
    else if (record->state != JOB_STATE__PENDING || !can_never_run(core, job))
        return;
    act_on_job(ADMIN, action, MAKE(JobRef, job_ref, .id = record->id, .record_only = true), NULL);
}

static void mend_site(void)
{
    change_advisory(CHANGE_ADVISORY__VERB__UPDATE, MAKE(Advisory, advisory, .fix = "a patch"));
    set_retirement("n1", "");
    report_space(ALICE, 0);
    for (size_t i = 0; i < 2; i++)
        as_root(TALLY_CHANGES_OF_RESERVATIONS,
                CALL(CHANGE_RESERVATION, change_reservation,
                     new_change(CHANGE_RESERVATION__VERB__DELETE, i ? "outage" : "course")));
    for (enum who who = ALICE; who <= DAVE; who++)
        command_run((struct command){who, TALLY_CHANGES_OF_CRONTABS},
                    CALL(SET_CRONTAB, set_crontab, MAKE(Crontab, crontab, .uid = who)));
}

/* Only what is amiss is touched, lest the commands wake a scheduler that would have slept. */
void mend_everything(bool first)
{
    const struct core *core = head_peek(heads_leader());
    if (first)
        mend_site();
    for (size_t n = 0; n < core->site->node_count; n++) {
        const NodeStatus *status = core->nodes[n].status;
        if (status->reboot && status->reboot->stage == REBOOT__STAGE__FAILED)
            change_reboots(TEXT("%s", status->name), NULL);
        if (status->drained || status->down)
            act_on_nodes(TEXT("%s", status->name), NODE_ACTION__RETURN_TO_SERVICE);
    }
    JOBS_FOR_EACH (job, &core->jobs)
        mend_job(core, job);
}
