/* Advance reservations: who may make and use them, and what they keep out. */
#include "asks.h"
#include "core/reservations/access_lists.h"
#include "model/job.h"
#include "model/limits.h"
#include "model/wire.h"

#define MINUTE_MS INT64_C(60000)
#define FLAG(name) RESERVATION_FLAG__##name
#define KEY(name) RESERVATION_EDIT__KEY__##name

enum {
    MINUTE_S = 60,
    HOUR_S = 3600,
    DAY_MINUTES = 24 * 60,
};

/* It is called "r", and is for Alice. */
struct wish {
    ChangeReservation__Verb verb;
    const char *name;
    int64_t in_minutes;
    int64_t minutes;
    const char *nodes;
    int64_t node_count;
    int64_t cores;
    uint32_t flags;
    const char *zone;
    bool by_user;
};

static ReservationEdit *add(struct rig *rig, ChangeReservation *change, ReservationEdit__Key key,
                            int64_t number, const char *text)
{
    ReservationEdit *edit = wire_new(&rig->arena, &reservation_edit__descriptor);
    edit->key = key;
    edit->number = number;
    edit->text = (char *)(text ? text : "");
    if (number || text)
        ARENA_PUSH(&rig->arena, change->edits, change->n_edits, edit);
    return edit;
}

static const Reply *ask(struct rig *rig, struct wish wish)
{
    ChangeReservation change = CHANGE_RESERVATION__INIT;
    change.verb = wish.verb;
    change.name = (char *)(wish.name ? wish.name : "r");
    change.callers_zone = "UTC";
    if (wish.verb == CHANGE_RESERVATION__VERB__CREATE) {
        Guest *alice = wire_new(&rig->arena, &guest__descriptor);
        alice->name = "alice";
        alice->id = ALICE;
        ReservationEdit *users = add(rig, &change, KEY(USERS), 0, "");
        ARENA_PUSH(&rig->arena, users->guests, users->n_guests, alice);
        add(rig, &change, KEY(START), rig->now_ms + wish.in_minutes * MINUTE_MS, NULL);
    }
    add(rig, &change, KEY(DURATION), wish.minutes * MINUTE_S, NULL);
    add(rig, &change, KEY(NODES), 0, wish.nodes);
    add(rig, &change, KEY(NODE_COUNT), wish.node_count, NULL);
    add(rig, &change, KEY(CORE_COUNT), wish.cores, NULL);
    add(rig, &change, KEY(FLAGS), wish.flags, NULL);
    add(rig, &change, KEY(TIME_ZONE), 0, wish.zone);
    return rig_call(
        rig, wish.by_user ? ALICE : ADMIN,
        (Call){.body_case = CALL__BODY_CHANGE_RESERVATION, .change_reservation = &change});
}

static void expect_refusal(const Reply *reply, enum err_code code, const char *words)
{
    assert_int_equal(reply_code(reply), code);
    assert_contains(reply->failure->message, words);
}

#define ASK(...) ask(rig, (struct wish){__VA_ARGS__})
#define RESERVE(...) assert_int_equal(reply_code(ASK(__VA_ARGS__)), ERR_NONE)
#define REFUSED_JOB(code, words, ...) \
    expect_refusal(ask_submit(rig, (struct submission){__VA_ARGS__}), code, words)
#define DELETE .verb = CHANGE_RESERVATION__VERB__DELETE
#define CHANGE .verb = CHANGE_RESERVATION__VERB__UPDATE
#define PASS(minutes) rig_pass_ms(rig, (minutes)*MINUTE_MS)
#define assert_on(job, name) \
    assert_string_equal(rig_job(rig, job)->placement->shares[0]->node, name)

static const ClusterInfo *cluster(struct rig *rig)
{
    return rig_call(rig, ALICE, (Call){.body_case = CALL__BODY_LIST_CLUSTER})->cluster;
}

static void restart(struct rig *rig, const char *site)
{
    rig_crash(rig, site);
    rig_connect(rig);
}

RIG_TEST(only_jobs_that_end_in_time_start_ahead_of_a_window)
{
    RESERVE(.in_minutes = 2, .minutes = 60, .nodes = "ALL", .flags = FLAG(MAINT));
    SUBMIT(.time_limit_s = 121);
    SUBMIT(.time_limit_s = 120);
    assert_job("1", "NODES_IN_MAINTENANCE");
    assert_job("2", "RUNNING");
    assert_int_equal(core_next_wake_ms(rig->core), rig->now_ms + 2 * MINUTE_MS);
    assert_int_equal(TRY_UPDATE(ADMIN, "2", TIME_LIMIT_ADD_S, 1, ""), ERR_TIME_LIMIT);
    assert_int_equal(TRY_UPDATE(ADMIN, "2", TIME_LIMIT_S, TIME_UNLIMITED, ""), ERR_TIME_LIMIT);
    const Reply *test =
        ask_submit(rig, (struct submission){.time_limit_s = 999, .test_only = true});
    assert_int_equal(test->submitted->start_ms, rig->now_ms + 62 * MINUTE_MS);
    rig_exit(rig, "2", 0);
    PASS(61);
    restart(rig, NULL);
    assert_true(cluster(rig)->nodes[1]->maintenance);
    assert_job("1", "NODES_IN_MAINTENANCE");
    assert_int_equal(core_next_wake_ms(rig->core), rig->now_ms + MINUTE_MS);
    PASS(1);
    assert_job("1", "RUNNING");
    assert_int_equal(cluster(rig)->n_reservations, 0);
}

RIG_TEST(a_job_that_names_one_runs_only_inside_it)
{
    RESERVE(.in_minutes = 10, .minutes = 60, .nodes = "n2", .name = "class");
    REFUSED_JOB(ERR_NO_SUCH_RESERVATION, "nearest name is 'class'", .reservation = "clas");
    REFUSED_JOB(ERR_RESERVATION_DENIED, "not for user", .reservation = "class", .who = BOB);
    REFUSED_JOB(ERR_CANNOT_FIT, "needs 2 nodes", .reservation = "class", .nodes = 2);
    REFUSED_JOB(ERR_TIME_LIMIT, "only 01:00:00 left", .reservation = "class",
                .time_limit_s = HOUR_S + 1);
    for (int i = 0; i < 2; i++)
        SUBMIT(.reservation = "class", .cpus = 4, .time_limit_s = HOUR_S / 2);
    assert_job("1", "RESERVATION");
    PASS(10);
    assert_on("1", "n2");
    assert_int_equal(rig_job(rig, "2")->state, JOB_STATE__PENDING);
    expect_refusal(ASK(DELETE, .name = "class"), ERR_RESERVATION_IN_USE, "job 1");
    assert_int_equal(TRY_UPDATE(ADMIN, "1", TIME_LIMIT_S, HOUR_S + 1, ""), ERR_TIME_LIMIT);
    UPDATE(ADMIN, "1", TIME_LIMIT_S, HOUR_S, "");
    PASS(31);
    assert_job("2", "RESERVATION_UNFIT");
    rig_exit(rig, "1", 0);
    PASS(30);
    assert_job("2", "RESERVATION_GONE");
    assert_contains(rig_job(rig, "2")->explanation, "ended at 2027-01-15 09:10:00 UTC");
    UPDATE(ALICE, "2", RESERVATION_NAME, 0, "");
    assert_job("2", "RUNNING");
}

RIG_TEST(a_deleted_one_holds_its_jobs_and_frees_its_nodes)
{
    RESERVE(.in_minutes = 10, .minutes = 60, .nodes = "ALL");
    SUBMIT(.reservation = "r", .time_limit_s = MINUTE_S);
    SUBMIT(.time_limit_s = HOUR_S);
    assert_job("2", "NODES_RESERVED");
    expect_refusal(ASK(DELETE, .by_user = true), ERR_DENIED, "operator");
    RESERVE(DELETE);
    assert_job("2", "RUNNING");
    restart(rig, NULL);
    assert_job("1", "RESERVATION_GONE");
}

RIG_TEST(a_job_with_no_limit_makes_way_and_is_told_so)
{
    SUBMIT(.on = "n1");
    PASS(1);
    RESERVE(.in_minutes = 10, .minutes = 60, .nodes = "ALL", .flags = FLAG(IGNORE_JOBS));
    SUBMIT(.on = "n2");
    const Reply *reply = ask_submit(rig, (struct submission){.no_requeue = true});
    assert_contains(reply->submitted->notices[0], "will be cancelled");
    SUBMIT(.deadline_ms = rig->now_ms + 30 * MINUTE_MS);
    assert_int_equal(TRY_UPDATE(ALICE, "2", TIME_LIMIT_S, HOUR_S, ""), ERR_TIME_LIMIT);
    PASS(10);
    assert_job("1", "RUNNING");
    assert_job("4", "COMPLETING");
    rig_exit(rig, "2", 1);
    rig_exit(rig, "3", 1);
    assert_job("3", "CANCELLED");
    assert_contains(rig_job(rig, "3")->explanation, "when reservation r opened");
    PASS(1);
    assert_job("2", "NODES_RESERVED");
    PASS(59);
    assert_job("2", "RUNNING");
    assert_int_equal(rig_job(rig, "2")->attempt, 1);
}

RIG_TEST(forecasts_know_when_a_job_with_no_limit_makes_way)
{
    RESERVE(.in_minutes = 10, .minutes = 60, .nodes = "ALL");
    SUBMIT(.nodes = 2, .cpus = 4);
    assert_job("1", "RUNNING");
    struct submission insider = {.reservation = "r", .time_limit_s = MINUTE_S, .test_only = true};
    assert_int_equal(ask_submit(rig, insider)->submitted->start_ms, rig->now_ms + 10 * MINUTE_MS);
    RESERVE(DELETE);
    struct submission outsider = {.time_limit_s = MINUTE_S, .test_only = true};
    assert_true(ask_submit(rig, outsider)->submitted->start_ms >
                rig->now_ms + DAY_MINUTES * MINUTE_MS);
}

RIG_TEST(a_site_file_that_would_cancel_a_job_is_refused)
{
    static const char text[] = RIG_SITE "reservations: [{name: r, nodes: n1, time_zone: UTC, "
                                        "start: 2030-01-01, duration: 1h}]";
    struct site *site = NULL;
    assert_succeeds(site_parse("site", text, strlen(text), &site, &err));
    SUBMIT(.on = "n1");
    assert_succeeds(core_check_site(rig->core, site, &err));
    SUBMIT(.on = "n1", .no_requeue = true);
    assert_fails(core_check_site(rig->core, site, &err), ERR_NODES_BUSY, "would cancel job 2");
    site_free(site);
}

RIG_TEST(what_is_in_the_way_is_named_and_passed_over_in_picking)
{
    SUBMIT(.on = "n1", .time_limit_s = HOUR_S);
    expect_refusal(ASK(.in_minutes = 59, .minutes = 5, .nodes = "n1"), ERR_NODES_BUSY,
                   "job 1 (until 2027-01-15 09:00:00 UTC)");
    expect_refusal(ASK(.minutes = 5, .node_count = 2), ERR_NODES_BUSY, "only 1 of 2");
    RESERVE(.in_minutes = 30, .minutes = 60, .node_count = 1, .flags = FLAG(DAILY));
    assert_string_equal(cluster(rig)->reservations[0]->nodes, "n2");
    expect_refusal(ASK(.minutes = 5, .nodes = "n2"), ERR_EXISTS, "Duplicate");
    expect_refusal(ASK(.name = "s", .in_minutes = 3 * DAY_MINUTES, .minutes = 31, .nodes = "n2"),
                   ERR_RESERVATION_OVERLAP, "r has n2 from 2027-01-18 08:30:00 UTC");
    RESERVE(.name = "s", .in_minutes = 3 * DAY_MINUTES, .minutes = 30, .nodes = "n2");
    expect_refusal(ASK(CHANGE, .name = "s", .minutes = 31), ERR_RESERVATION_OVERLAP, "r has n2");
    RESERVE(CHANGE, .name = "s", .minutes = 31, .flags = FLAG(OVERLAP));

    /* These two meet only once New York's clocks have gone forward. */
    expect_refusal(ASK(.name = "t", .in_minutes = 90, .minutes = 30, .nodes = "n2",
                       .flags = FLAG(DAILY), .zone = "America/New_York"),
                   ERR_RESERVATION_OVERLAP, "2027-03-14 04:30:00 EDT");
}

RIG_TEST(cores_are_kept_for_its_jobs_and_its_jobs_to_them)
{
    RESERVE(.minutes = 60, .nodes = "n1", .cores = 3);
    REFUSED_JOB(ERR_CANNOT_FIT, "3 CPUs", .reservation = "r", .cpus = 4);
    SUBMIT(.reservation = "r", .cpus = 2, .time_limit_s = MINUTE_S);
    SUBMIT(.reservation = "r", .cpus = 2, .time_limit_s = MINUTE_S);
    assert_job("1", "RUNNING");
    assert_int_equal(rig_job(rig, "2")->state, JOB_STATE__PENDING);
    ACT(ALICE, CANCEL, "2");
    SUBMIT(.on = "n1", .time_limit_s = MINUTE_S);
    SUBMIT(.on = "n1", .time_limit_s = MINUTE_S);
    assert_job("3", "RUNNING");
    assert_int_equal(rig_job(rig, "4")->state, JOB_STATE__PENDING);
    UPDATE(ADMIN, "3", TIME_LIMIT_S, HOUR_S, "");
}

RIG_TEST(flexible_jobs_go_anywhere_and_maintenance_stops_all)
{
    RESERVE(.in_minutes = 5, .minutes = 5, .nodes = "n1", .flags = FLAG(FLEX));
    SUBMIT(.reservation = "r", .nodes = 2, .time_limit_s = HOUR_S);
    assert_job("1", "RUNNING");
    rig_exit(rig, "1", 0);
    RESERVE(.name = "s", .minutes = 60, .nodes = "n2");
    RESERVE(.name = "m", .minutes = 10, .nodes = "n2", .flags = FLAG(MAINT));
    SUBMIT(.reservation = "s", .time_limit_s = MINUTE_S);
    assert_job("2", "NODES_IN_MAINTENANCE");
    PASS(10);
    assert_job("2", "RUNNING");
}

RIG_TEST(a_job_that_never_fits_between_repeats_is_refused)
{
    RESERVE(.minutes = 60, .nodes = "ALL", .flags = FLAG(DAILY));
    REFUSED_JOB(ERR_TIME_LIMIT, "between the repeats of reservation r",
                .time_limit_s = 23 * HOUR_S + 1);
    SUBMIT(.time_limit_s = INT64_C(23) * HOUR_S);
    PASS(60);
    assert_job("1", "RUNNING");
}

RIG_TEST(steps_of_the_clock_lose_no_reservation)
{
    RESERVE(.in_minutes = 10, .minutes = 60, .nodes = "ALL");
    SUBMIT(.reservation = "r", .time_limit_s = MINUTE_S);
    PASS(400 * DAY_MINUTES);
    assert_job("1", "RESERVATION_GONE");
    PASS(-400 * DAY_MINUTES);
    assert_job("1", "RESERVATION");
    assert_string_equal(rig_job(rig, "1")->explanation, "");
    PASS(10);
    assert_job("1", "RUNNING");
}

TEST(a_full_list_of_users_can_be_shortened)
{
    AUTO_ARENA struct arena arena = {0};
    Reservation record = RESERVATION__INIT;
    for (int i = 0; i <= LIMIT_GUESTS; i++) {
        Guest *guest = wire_new(&arena, &guest__descriptor);
        guest->name = arena_printf(&arena, "user%d", i);
        ARENA_PUSH(&arena, record.users, record.n_users, guest);
    }
    ReservationEdit join = RESERVATION_EDIT__INIT;
    join.key = KEY(USERS);
    join.sign = 1;
    join.guests = &record.users[--record.n_users];
    join.n_guests = 1;
    ReservationEdit leave = join;
    leave.sign = -1;
    leave.guests = record.users;
    struct err refusal;
    assert_int_equal(access_lists_edit(&record, &join, &arena, &refusal), ERR_TOO_BIG);
    assert_succeeds(access_lists_edit(&record, &leave, &arena, &err));
    assert_succeeds(access_lists_edit(&record, &join, &arena, &err));
    assert_int_equal(record.n_users, LIMIT_GUESTS);
}

RIG_TEST(the_site_file_has_the_last_word)
{
    RESERVE(.minutes = 60, .nodes = "n1");
    restart(rig, RIG_SITE "time_zone: Europe/Oslo\nreservations: [{name: r, nodes: n2, "
                          "start: 2020-07-01 09:00, duration: 1h, repeat: daily}]");
    assert_true(cluster(rig)->nodes[1]->reserved);
    assert_false(cluster(rig)->nodes[0]->reserved);
    expect_refusal(ASK(DELETE), ERR_DENIED, "site file");
    expect_refusal(ASK(CHANGE, .minutes = 5), ERR_DENIED, "site file");
    REFUSED_JOB(ERR_RESERVATION_DENIED, "not for user", .reservation = "r");
    restart(rig, RIG_SITE);
    assert_int_equal(cluster(rig)->n_reservations, 0);
}

/* Judged from listings alone. Gives how many jobs are running in a reservation. */
static size_t check_no_trespass(struct rig *rig)
{
    const ClusterInfo *listed = cluster(rig);
    const JobList *jobs = rig_list(rig->core, NULL, &rig->arena);
    size_t insiders = 0;
    for (size_t j = 0; j < jobs->n_jobs; j++) {
        const Job *job = jobs->jobs[j];
        if (job->state != JOB_STATE__RUNNING)
            continue;
        const char *own = job->request->resources->reservation;
        for (size_t s = 0; s < job->placement->n_shares; s++) {
            const char *holder = "";
            for (size_t r = 0; r < listed->n_reservations; r++)
                if (listed->reservations[r]->active &&
                    strcmp(listed->reservations[r]->nodes, job->placement->shares[s]->node) == 0)
                    holder = listed->reservations[r]->name;
            assert_string_equal(own, holder);
        }
        insiders += *own != '\0';
    }
    return insiders;
}

static void end_jobs(struct rig *rig, GRand *random, int64_t due_ms)
{
    const JobList *jobs = wire_copy(&rig->arena, rig_list(rig->core, NULL, &rig->arena));
    for (size_t j = 0; j < jobs->n_jobs; j++) {
        const char *id = arena_printf(&rig->arena, "%d", (int)jobs->jobs[j]->id);
        const Job *job = jobs->jobs[j];
        int64_t end_ms = job_expected_end_ms(job, rig->now_ms);
        if (job_state_is_active(job->state) &&
            (job->state == JOB_STATE__COMPLETING || (end_ms && end_ms <= due_ms) ||
             g_rand_int_range(random, 0, 8) == 0))
            rig_exit(rig, id, 0);
    }
}

static void act_at_random(struct rig *rig, GRand *random)
{
#define ANY(most) g_rand_int_range(random, 0, (most) + 1)
    static const char *const names[] = {"a", "b", "c"};
    const char *name = names[ANY(2)];
    int64_t limit_s = (int64_t)ANY(6) * 5 * MINUTE_S;
    int choice = ANY(11);
    if (choice < 3)
        ASK(.name = name, .in_minutes = INT64_C(5) * ANY(6), .minutes = INT64_C(5) * (2 + ANY(4)),
            .node_count = 1, .flags = ANY(1) ? FLAG(HOURLY) : 0);
    else if (choice == 3)
        ASK(DELETE, .name = name);
    else if (choice == 4)
        restart(rig, NULL);
    else if (choice < 8)
        ask_submit(rig, (struct submission){.reservation = name, .time_limit_s = limit_s});
    else
        ask_submit(rig, (struct submission){.nodes = 1 + (uint32_t)ANY(1),
                                            .cpus = 1 + (uint32_t)ANY(2),
                                            .time_limit_s = limit_s});
}

TEST(no_job_ever_runs_on_the_wrong_side_of_a_window)
{
    size_t insiders = 0;
    for (guint32 seed = 1; seed <= 20; seed++) {
        struct rig *rig = rig_new();
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        for (int turn = 0; turn < 100; turn++) {
            act_at_random(rig, random);
            check_no_trespass(rig);
            rig->manual = true; /* so that jobs end at the instant of their limit */
            PASS(5);
            end_jobs(rig, random, rig->now_ms);
            rig->manual = false;
            rig_settle(rig);
            insiders += check_no_trespass(rig);
        }
        rig_free(rig);
    }
    assert_true(insiders > 50);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_jobs_that_end_in_time_start_ahead_of_a_window),
        cmocka_unit_test(a_job_that_names_one_runs_only_inside_it),
        cmocka_unit_test(a_deleted_one_holds_its_jobs_and_frees_its_nodes),
        cmocka_unit_test(a_job_with_no_limit_makes_way_and_is_told_so),
        cmocka_unit_test(forecasts_know_when_a_job_with_no_limit_makes_way),
        cmocka_unit_test(a_site_file_that_would_cancel_a_job_is_refused),
        cmocka_unit_test(what_is_in_the_way_is_named_and_passed_over_in_picking),
        cmocka_unit_test(cores_are_kept_for_its_jobs_and_its_jobs_to_them),
        cmocka_unit_test(flexible_jobs_go_anywhere_and_maintenance_stops_all),
        cmocka_unit_test(a_job_that_never_fits_between_repeats_is_refused),
        cmocka_unit_test(steps_of_the_clock_lose_no_reservation),
        cmocka_unit_test(a_full_list_of_users_can_be_shortened),
        cmocka_unit_test(the_site_file_has_the_last_word),
        cmocka_unit_test(no_job_ever_runs_on_the_wrong_side_of_a_window),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
