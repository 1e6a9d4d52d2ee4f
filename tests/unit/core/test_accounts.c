#include "account_asks.h"
#include "model/account.h"

#define TREE \
    RIG_SITE "qos: [{name: high, priority: 10}, {name: free, usage_factor: 0}]\n" \
             "accounts:\n" \
             "- {name: science, coordinators: {users: [carol]}, qos: [normal, free]}\n" \
             "- {name: Physics, parent: science, users: [alice, {name: bob, qos: high}]}\n" \
             "- {name: arts, groups: [even], default_qos: free}\n"

static const char *refusal(struct rig *rig, struct submission submission)
{
    const Reply *reply = ask_submit(rig, submission);
    return reply->body_case == REPLY__BODY_FAILURE ? reply->failure->message : "accepted";
}

#define assert_refusal(message, ...) \
    assert_string_equal(refusal(rig, (struct submission){__VA_ARGS__}), message)

static void assert_charged(struct rig *rig, const char *job, const char *account, const char *qos)
{
    assert_string_equal(rig_job(rig, job)->request->account, account);
    assert_string_equal(rig_job(rig, job)->request->qos, qos);
}

RIG_TEST(with_no_accounts_an_account_is_a_label_and_a_qos_is_ignored)
{
    const Reply *reply = ask_submit(rig, (struct submission){.account = "Any", .qos = "high"});
    assert_non_null(strstr(reply->submitted->notices[0], "--qos is ignored"));
    assert_charged(rig, "1", "Any", "");
    assert_false(ask_accounts(rig)->configured);
    assert_int_equal(ask_share(rig, "root", "alice")->running_jobs, 1);
}

RIG_TEST(jobs_get_their_default_account_and_qos)
{
    rig_use_site(rig, TREE);
    SUBMIT(.hold = true);
    assert_charged(rig, "1", "physics", "normal");
    SUBMIT(.hold = true, .account = "ARTS");
    assert_charged(rig, "2", "arts", "free");
    SUBMIT(BOB, .hold = true);
    assert_charged(rig, "3", "physics", "high");
    SUBMIT(DAVE, .hold = true);
    assert_charged(rig, "4", "arts", "free");
    SUBMIT(ERIN, .hold = true);
    assert_charged(rig, "5", "root", "normal");
    SUBMIT(ERIN, .account = "root");
    assert_true(ask_share(rig, "root", "erin")->opportunistic);

    MANAGE(ALICE,
           CHANGE(MODIFY, USER("alice", .default_account = "arts"), FIELD(SET_DEFAULT_ACCOUNT)));
    SUBMIT(.hold = true);
    assert_charged(rig, "7", "arts", "free");
}

RIG_TEST(the_default_account_follows_memberships_and_the_order_of_the_tree)
{
    MANAGE(ADMIN, CHANGE(ADD, ACCOUNT("a")), CHANGE(ADD, ACCOUNT("b")), CHANGE(ADD, ACCOUNT("c")));
    MANAGE(ADMIN, CHANGE(ADD, MEMBER("b", "alice")), CHANGE(ADD, MEMBER("c", "alice")),
           CHANGE(ADD, MEMBER("b", "odd", .is_group = true)),
           CHANGE(ADD, MEMBER("c", "odd", .is_group = true)));
    SUBMIT(ALICE, .hold = true);
    SUBMIT(BOB, .hold = true);
    MANAGE(ADMIN, CHANGE(MODIFY, ACCOUNT("c", .parent = "a"), FIELD(SET_PARENT)));
    SUBMIT(ALICE, .hold = true);
    SUBMIT(BOB, .hold = true);
    MANAGE(ADMIN, CHANGE(REMOVE, MEMBER("c", "alice")));
    MANAGE(ADMIN, CHANGE(REMOVE, MEMBER("c", "odd", .is_group = true)));
    SUBMIT(ALICE, .hold = true);
    SUBMIT(BOB, .hold = true);
    static const char *const charged[][2] = {{"1", "b"}, {"2", "b"}, {"3", "c"},
                                             {"4", "c"}, {"5", "b"}, {"6", "b"}};
    for (size_t i = 0; i < COUNT_OF(charged); i++)
        assert_charged(rig, charged[i][0], charged[i][1], "normal");
}

RIG_TEST(a_move_may_not_put_an_account_below_it_too_deep)
{
    char *deepest = "root";
    for (int depth = 1; depth < ACCOUNT_MOST_DEPTH; depth++) {
        char *name = arena_printf(&rig->arena, "level%d", depth);
        MANAGE(ADMIN, CHANGE(ADD, ACCOUNT(name, .parent = deepest)));
        deepest = name;
    }
    MANAGE(ADMIN, CHANGE(ADD, ACCOUNT("a")), CHANGE(ADD, ACCOUNT("b", .parent = "a")));
    assert_int_equal(
        TRY_MANAGE(ADMIN, CHANGE(MODIFY, ACCOUNT("a", .parent = deepest), FIELD(SET_PARENT))),
        ERR_TOO_BIG);
    MANAGE(ADMIN, CHANGE(MODIFY, ACCOUNT("b", .parent = deepest), FIELD(SET_PARENT)));
}

RIG_TEST(a_full_list_of_coordinators_can_be_shortened)
{
    char *names[1001];
    for (size_t i = 0; i < COUNT_OF(names); i++)
        names[i] = arena_printf(&rig->arena, "user%zu", i);
    MANAGE(ADMIN, CHANGE(ADD, ACCOUNT("a", .coordinators = names, .n_coordinators = 1000)));
    AccountChange *add =
        CHANGE(MODIFY, ACCOUNT("a", .coordinators = names + 1000, .n_coordinators = 1),
               FIELD(ADD_COORDINATORS));
    assert_int_equal(TRY_MANAGE(ADMIN, add), ERR_TOO_BIG);
    MANAGE(ADMIN, CHANGE(MODIFY, ACCOUNT("a", .coordinators = names, .n_coordinators = 1),
                         FIELD(DROP_COORDINATORS)));
    MANAGE(ADMIN, add);
}

RIG_TEST(accounts_and_qos_are_checked_at_submission_and_update)
{
    rig_use_site(rig, TREE "require_account: true\n");
    assert_refusal("there is no account 'nope'; alice may use arts, physics", .account = "nope");
    assert_refusal("bob is not a member of the account arts, and may use physics", BOB,
                   .account = "arts");
    assert_refusal("this cluster requires an account, and erin is a member of none", ERIN);
    assert_refusal("its account does not allow the QOS 'high'; the job may use normal, free",
                   .qos = "high");
    assert_int_equal(TRY_SUBMIT(.qos = "nope"), ERR_BAD_QOS);
    assert_int_equal(TRY_SUBMIT(.account = "root"), ERR_BAD_ACCOUNT);

    SUBMIT(.hold = true);
    assert_int_equal(TRY_UPDATE(ADMIN, "1", ACCOUNT, 0, "science"), ERR_BAD_ACCOUNT);
    assert_int_equal(TRY_UPDATE(ALICE, "1", QOS, 0, "high"), ERR_BAD_QOS);
    UPDATE(ALICE, "1", ACCOUNT, 0, "arts");
    assert_charged(rig, "1", "arts", "free");
}

RIG_TEST(only_submitters_submit)
{
    rig_use_site(rig, RIG_SITE "submitters: {users: [bob], groups: [even]}\n"
                               "partitions:\n"
                               "- {name: all, nodes: n1, default: true}\n"
                               "- {name: few, nodes: n2, submitters: {users: [dave]}}\n");
    assert_int_equal(TRY_SUBMIT(CAROL), ERR_DENIED);
    assert_int_equal(TRY_SUBMIT(BOB, .partitions = "few"), ERR_PARTITION_CLOSED);
    SUBMIT(BOB, .cpus = 4, .partitions = "few,all");
    SUBMIT(.partitions = "few,all");
    assert_job("2", "RESOURCES");
    assert_int_equal(TRY_UPDATE(ALICE, "2", PARTITIONS, 0, "few"), ERR_PARTITION_CLOSED);
    SUBMIT(DAVE, .partitions = "few");
    assert_job("3", "RUNNING");
}

RIG_TEST(commands_make_records_that_last_and_cannot_touch_declared_ones)
{
    rig_use_site(rig, TREE);
    MANAGE(ADMIN, CHANGE(ADD, QOS("Long")), CHANGE(ADD, ACCOUNT("Optics", .parent = "physics")),
           CHANGE(ADD, MEMBER("optics", "erin", .default_qos = "long")));
    rig_use_site(rig, NULL);
    SUBMIT(ERIN);
    assert_charged(rig, "1", "optics", "long");
    assert_int_equal(TRY_MANAGE(ADMIN, CHANGE(MODIFY, ACCOUNT("arts"), FIELD(SET_SHARE))),
                     ERR_DENIED);
    assert_int_equal(TRY_MANAGE(ADMIN, CHANGE(REMOVE, MEMBER("physics", "bob"))), ERR_DENIED);
    assert_int_equal(TRY_MANAGE(ADMIN, CHANGE(REMOVE, QOS("high"))), ERR_DENIED);
    assert_int_equal(TRY_MANAGE(ADMIN, CHANGE(REMOVE, ACCOUNT("optics"))), ERR_INVALID);

    /* With its parent gone from the file, it is under root. */
    rig_use_site(rig, RIG_SITE);
    assert_int_equal(ask_share(rig, "optics", "")->depth, 1);
    assert_job("1", "RUNNING");
}

RIG_TEST(a_batch_of_changes_is_made_whole_or_not_at_all)
{
    assert_int_equal(TRY_MANAGE(ADMIN, CHANGE(ADD, ACCOUNT("a")), CHANGE(ADD, ACCOUNT("A"))),
                     ERR_EXISTS);
    assert_int_equal(TRY_MANAGE(ADMIN, CHANGE(ADD, ACCOUNT("a")),
                                CHANGE(ADD, ACCOUNT("b", .parent = "a")),
                                CHANGE(MODIFY, ACCOUNT("a", .parent = "b"), FIELD(SET_PARENT))),
                     ERR_INVALID);
    assert_int_equal(TRY_MANAGE(ADMIN, CHANGE(ADD, ACCOUNT("a b"))), ERR_INVALID);
    assert_int_equal(TRY_MANAGE(ADMIN, CHANGE(ADD, ACCOUNT("a", LIMIT(IN_TOTAL, TIME_S, 5)))),
                     ERR_INVALID);
    assert_int_equal(ask_accounts(rig)->n_accounts, 1);
    assert_accounts_match_twin(rig);
}

RIG_TEST(coordinators_manage_their_subtree_and_grant_only_what_they_hold)
{
    rig_use_site(rig, TREE);
    MANAGE(CAROL, CHANGE(ADD, ACCOUNT("lab", .parent = "physics", LIMIT(IN_TOTAL, CPUS, 2))),
           CHANGE(ADD, MEMBER("lab", "erin", .default_qos = "free")),
           CHANGE(MODIFY, ACCOUNT("lab", .n_coordinators = 1, .coordinators = (char *[]){"erin"}),
                  FIELD(ADD_COORDINATORS)));
    MANAGE(ERIN, CHANGE(ADD, MEMBER("lab", "frank")));
    AccountChange *beyond_erin[] = {
        CHANGE(MODIFY, ACCOUNT("lab", LIMIT(IN_TOTAL, CPUS, -1))),
        CHANGE(MODIFY, ACCOUNT("lab", .share = 9), FIELD(SET_SHARE)),
        CHANGE(REMOVE, ACCOUNT("lab")),
        CHANGE(ADD, MEMBER("physics", "erin")),
    };
    for (size_t i = 0; i < COUNT_OF(beyond_erin); i++)
        assert_int_equal(TRY_MANAGE(ERIN, beyond_erin[i]), ERR_DENIED);
    AccountChange *beyond_carol[] = {
        CHANGE(ADD, ACCOUNT("top")),
        CHANGE(ADD, MEMBER("arts", "carol")),
        CHANGE(ADD, MEMBER("lab", "carol", .default_qos = "high")),
        CHANGE(MODIFY, ACCOUNT("lab", .n_qos = 1, .qos = (char *[]){"high"}), FIELD(ADD_QOS)),
        CHANGE(MODIFY, ACCOUNT("lab", .parent = "arts"), FIELD(SET_PARENT)),
        CHANGE(MODIFY, ACCOUNT("lab"), FIELD(RESET_USAGE)),
        CHANGE(MODIFY, USER("erin", LIMIT(IN_TOTAL, CPUS, -1))),
        CHANGE(ADD, QOS("mine")),
    };
    for (size_t i = 0; i < COUNT_OF(beyond_carol); i++)
        assert_int_equal(TRY_MANAGE(CAROL, beyond_carol[i]), ERR_DENIED);

    SUBMIT(FRANK, .hold = true);
    assert_int_equal(TRY_ACT(BOB, CANCEL, "1"), ERR_DENIED);
    ACT(CAROL, CANCEL, "1");
}

RIG_TEST(a_job_waits_while_its_owner_is_no_member)
{
    SUBMIT(.cpus = 4, .nodes = 2);
    SUBMIT(BOB, .account = "label");
    MANAGE(ADMIN, CHANGE(ADD, ACCOUNT("a")), CHANGE(ADD, MEMBER("a", "alice")));
    SUBMIT(.account = "a");
    MANAGE(ADMIN, CHANGE(REMOVE, MEMBER("a", "alice")));
    rig_exit(rig, "1", 0);
    assert_job("2", "RUNNING");
    assert_job("3", "ACCOUNT_INVALID");
    MANAGE(ADMIN, CHANGE(ADD, MEMBER("a", "alice")));
    assert_job("3", "RUNNING");
}

RIG_TEST(each_kind_of_limit_gives_its_reason)
{
    static const struct {
        const char *holder; /* the site, up to its limits */
        const char *limits;
        const char *reason;
    } cases[] = {
#define IN_ACCOUNT "accounts: [{name: b, parent: a, users: alice}, {name: a"
#define IN_QOS "qos: [{name: normal"
        {IN_ACCOUNT, "total: {running_jobs: 1}", "ACCOUNT_JOBS"},
        {IN_ACCOUNT, "total: {cpus: 3}", "ACCOUNT_CPUS"},
        {IN_ACCOUNT, "total: {nodes: 1}", "ACCOUNT_NODES"},
        {IN_ACCOUNT, "total: {memory: 150M}", "ACCOUNT_MEMORY"},
        {IN_ACCOUNT, "total: {cpu_minutes: 30}", "ACCOUNT_CPU_MINUTES"},
        {IN_ACCOUNT, "per_user: {running_jobs: 1}", "ACCOUNT_USER_JOBS"},
        {IN_QOS, "total: {cpus: 3}", "QOS_CPUS"},
        {IN_QOS, "per_user: {running_jobs: 1}", "QOS_USER_JOBS"},
        {IN_QOS, "per_account: {cpus: 3}", "QOS_ACCOUNT_CPUS"},
        {"users: [{name: alice", "total: {cpus: 3}", "ACCOUNT_CPUS"},
        {"partitions: [{name: p, nodes: all", "per_user: {cpus: 3}", "QOS_USER_CPUS"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        rig_use_site(rig, arena_printf(&rig->arena, RIG_SITE "%s, limits: {%s}}]", cases[i].holder,
                                       cases[i].limits));
        const char *first = arena_printf(&rig->arena, "%zu", 2 * i + 1);
        const char *second = arena_printf(&rig->arena, "%zu", 2 * i + 2);
        SUBMIT(.cpus = 2, .memory_mib = 100, .time_limit_s = 600);
        SUBMIT(.cpus = 2, .memory_mib = 100, .time_limit_s = 600);
        assert_job(second, cases[i].reason);
        assert_accounts_match_twin(rig);
        rig_exit(rig, first, 0);
        assert_job(second, "RUNNING");
        rig_exit(rig, second, 0);
    }
}

RIG_TEST(what_could_never_start_is_refused_with_the_numbers)
{
    rig_use_site(rig, RIG_SITE "accounts:\n"
                               "- {name: root, limits: {per_user: {queued_jobs: 5}}}\n"
                               "- {name: a, users: alice, limits: {total: {cpus: 3},\n"
                               "    per_job: {time: 1h, memory: 1G}}}\n");
    assert_refusal("the account a allows 3 CPUs at once, and the job asks for 4 CPUs", .cpus = 4);
    assert_int_equal(TRY_SUBMIT(.exclusive = true), ERR_OVER_LIMIT);
    assert_refusal("the account a allows a job 01:00:00, and the job asks for 02:00:00",
                   .time_limit_s = 7200);
    assert_refusal("the account a allows a job 1G of memory, and the job asks for 2G of memory",
                   .memory_mib = 2048);
    assert_refusal(
        "this cluster allows each user 5 queued jobs at once, and this would make 6 queued jobs",
        .array = "1-6");
    SUBMIT(.array = "1-5");
    assert_int_equal(rig_job(rig, "1_1")->request->time_limit_s, 3600);
    assert_job("1_4", "ACCOUNT_CPUS");
    assert_int_equal(TRY_UPDATE(ALICE, "1_5", CPUS_PER_TASK, 4, ""), ERR_OVER_LIMIT);
    assert_int_equal(TRY_UPDATE(ADMIN, "1_1", TIME_LIMIT_ADD_S, 1, ""), ERR_OVER_LIMIT);
    assert_int_equal(TRY_SUBMIT(), ERR_TOO_MANY_JOBS);
    rig_exit(rig, "1_1", 1);
    SUBMIT();
    assert_int_equal(TRY_ACT(ALICE, REQUEUE, "1_1"), ERR_TOO_MANY_JOBS);
    ACT(ALICE, REQUEUE, "1_2");
}

RIG_TEST(a_list_of_partitions_is_no_way_round_their_limits)
{
    rig_use_site(rig, "nodes: [{names: n1, cpus: 4, memory: 4G},\n"
                      "        {names: n2, cpus: 4, memory: 4G, gpus: {v100: 1}}]\n"
                      "partitions:\n"
                      "- {name: cpu, nodes: n1}\n"
                      "- {name: gpu, nodes: n2, limits: {minimum: {gpus: 1}}}\n");
    assert_refusal("the partition gpu takes only jobs with at least 1 GPU, and the job asks for 0 "
                   "GPUs",
                   .partitions = "gpu");
    SUBMIT(.cpus = 4, .partitions = "gpu,cpu");
    SUBMIT(.cpus = 4, .partitions = "gpu,cpu");
    assert_string_equal(rig_job(rig, "1")->placement->partition, "cpu");
    assert_job("2", "RESOURCES");
}

RIG_TEST(cpu_minutes_run_down_but_not_while_suspended)
{
    rig_use_site(rig, RIG_SITE "users: [{name: alice, limits: {total: {cpu_minutes: 15}}}]");
    SUBMIT(.time_limit_s = 600);
    SUBMIT(.time_limit_s = 600);
    assert_int_equal(TRY_UPDATE(ADMIN, "1", TIME_LIMIT_S, 960, ""), ERR_OVER_LIMIT);
    ACT(ADMIN, SUSPEND, "1");
    rig_pass_ms(rig, 400000);
    assert_job("2", "ACCOUNT_CPU_MINUTES");
    ACT(ADMIN, RESUME, "1");
    rig_pass_ms(rig, 299000);
    assert_job("2", "ACCOUNT_CPU_MINUTES");
    rig_pass_ms(rig, 1000);
    assert_job("2", "RUNNING");
}

RIG_TEST(lowering_a_limit_disturbs_no_running_job)
{
    MANAGE(ADMIN, CHANGE(ADD, ACCOUNT("a")), CHANGE(ADD, MEMBER("a", "alice")));
    SUBMIT(.cpus = 4, .array = "1-3");
    MANAGE(ADMIN, CHANGE(MODIFY, ACCOUNT("a", LIMIT(FOR_EACH_JOB, CPUS, 2))));
    assert_job("1_1", "RUNNING");
    rig_exit(rig, "1_1", 0);
    assert_job("1_3", "ACCOUNT_JOB_CPUS");
    MANAGE(ADMIN, CHANGE(MODIFY, ACCOUNT("a", LIMIT(FOR_EACH_JOB, CPUS, -1))));
    assert_job("1_3", "RUNNING");
}

static enum err_code try_chunk(struct rig *rig, Chunk *chunk, bool exclusive)
{
    return TRY_SUBMIT(.chunk = chunk, .exclusive = exclusive);
}

RIG_TEST(a_limit_counts_what_whole_nodes_and_further_nodes_bring)
{
    rig_use_site(rig, "nodes: [{names: 'n[1-4]', cpus: 4, memory: 4G, gpus: 2}]\n"
                      "accounts: [{name: root, limits: {total: {memory: 3G, gpus: 3}}}]\n");
    Gres *gpus = &(Gres)GRES__INIT;
    gpus->name = "gpu";
    Chunk *chunk = &(Chunk)CHUNK__INIT;
    assert_int_equal(try_chunk(rig, chunk, true), ERR_OVER_LIMIT);
    chunk->memory_basis = MEMORY_BASIS__PER_CPU;
    chunk->memory_mib = 800;
    assert_int_equal(try_chunk(rig, chunk, true), ERR_OVER_LIMIT);
    chunk->memory_mib = 200;
    assert_int_equal(try_chunk(rig, chunk, true), ERR_NONE);

    chunk->gres = &gpus;
    chunk->n_gres = gpus->count = 1;
    chunk->cpus_per_task = chunk->tasks = 3;
    assert_int_equal(try_chunk(rig, chunk, false), ERR_NONE);
    chunk->tasks = 4;
    assert_int_equal(try_chunk(rig, chunk, false), ERR_OVER_LIMIT);
}

RIG_TEST(a_limit_counts_whole_lots_of_slots_and_whole_nodes_of_components)
{
    rig_use_site(rig, RIG_SITE "parallel_environments: [{name: fours, allocation_rule: 4}]\n"
                               "accounts: [{name: root, limits: {total: {cpus: 3}}}]\n");
    Chunk *chunk = &(Chunk)CHUNK__INIT;
    Parallel parallel = PARALLEL__INIT;
    parallel.environment = "fours";
    parallel.slots = &(SlotRange *){&(SlotRange)SLOT_RANGE__INIT};
    parallel.n_slots = 1;
    assert_int_equal(TRY_SUBMIT(.chunk = chunk, .parallel = &parallel), ERR_OVER_LIMIT);

    Component second = COMPONENT__INIT;
    SUBMIT(.chunk = chunk, .component = &second);
    second.exclusive = true;
    assert_int_equal(TRY_SUBMIT(.chunk = chunk, .component = &second), ERR_OVER_LIMIT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(with_no_accounts_an_account_is_a_label_and_a_qos_is_ignored),
        cmocka_unit_test(jobs_get_their_default_account_and_qos),
        cmocka_unit_test(the_default_account_follows_memberships_and_the_order_of_the_tree),
        cmocka_unit_test(a_move_may_not_put_an_account_below_it_too_deep),
        cmocka_unit_test(a_full_list_of_coordinators_can_be_shortened),
        cmocka_unit_test(accounts_and_qos_are_checked_at_submission_and_update),
        cmocka_unit_test(only_submitters_submit),
        cmocka_unit_test(commands_make_records_that_last_and_cannot_touch_declared_ones),
        cmocka_unit_test(a_batch_of_changes_is_made_whole_or_not_at_all),
        cmocka_unit_test(coordinators_manage_their_subtree_and_grant_only_what_they_hold),
        cmocka_unit_test(a_job_waits_while_its_owner_is_no_member),
        cmocka_unit_test(each_kind_of_limit_gives_its_reason),
        cmocka_unit_test(what_could_never_start_is_refused_with_the_numbers),
        cmocka_unit_test(a_list_of_partitions_is_no_way_round_their_limits),
        cmocka_unit_test(cpu_minutes_run_down_but_not_while_suspended),
        cmocka_unit_test(lowering_a_limit_disturbs_no_running_job),
        cmocka_unit_test(a_limit_counts_what_whole_nodes_and_further_nodes_bring),
        cmocka_unit_test(a_limit_counts_whole_lots_of_slots_and_whole_nodes_of_components),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
