#include "model/job.h"
#include "stage.h"

#define HOUR_S INT64_C(3600)
#define DAY_S (24 * HOUR_S)

static const char one_node[] = "nodes: [{names: n1, cpus: 8, memory: 8G, gpus: 4, tmp: 8G}]\n"
                               "licences: {solver: 4}\n";
static const char two_sets[] = "nodes: [{names: 'n[1-2]', cpus: 8, memory: 8G}]\n"
                               "partitions:\n"
                               "  - {name: main, nodes: n1, default: true}\n"
                               "  - {name: other, nodes: n2}\n"
                               "  - {name: both, nodes: 'n[1-2]'}\n";

TEST(each_resource_is_reserved_and_what_is_spare_is_not)
{
    static const struct wish units[] = {
        {.cpus = 2}, {.memory_mib = 2000}, {.gpus = 1}, {.tmp_mib = 2000}, {.licences = 1}};
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        struct stage *stage = stage_new(one_node, SITE_POLICY_EASY);
        struct wish unit = units[i];
#define UNITS(n, seconds) \
    WISH(.cpus = (n)*unit.cpus, .memory_mib = (n)*unit.memory_mib, .gpus = (n)*unit.gpus, \
         .tmp_mib = (n)*unit.tmp_mib, .licences = (n)*unit.licences, .limit_s = (seconds))
        UNITS(1, 100);
        struct player *wide = UNITS(4, 100);
        struct player *too_long = UNITS(1, 101);
        struct player *just_fits = UNITS(1, 100);
        stage_pass_s(stage, 0);
        struct cause cause;
        assert_true(stage_cause(stage, too_long, CAUSE_RESERVED, &cause));
        assert_int_equal(cause.job, wide->entry.id);
        assert_int_equal(cause.until_ms, STAGE_START_MS + 100000);
        assert_int_equal(queue_counts(stage->queue).backfilled, 1);
        stage_pass_s(stage, 1000);
        assert_int_equal(stage_started_s(just_fits), 0);
        assert_int_equal(stage_started_s(wide), 100);
        assert_int_equal(stage_started_s(too_long), 200);

        UNITS(2, 100);
        wide = UNITS(3, 100);
        struct player *spare = UNITS(1, 900);
        struct player *no_longer_spare = UNITS(1, 900);
        stage_pass_s(stage, 1000);
        assert_int_equal(stage_started_s(spare), 1000);
        assert_int_equal(stage_started_s(wide), 1100);
        assert_int_equal(stage_started_s(no_longer_spare), 1200);
        stage_free(stage);
    }
}

TEST(each_set_of_nodes_has_a_reservation_of_its_own)
{
    struct stage *stage = stage_new(two_sets, SITE_POLICY_EASY);
    WISH(.cpus = 4, .limit_s = 1000);
    WISH(.cpus = 4, .limit_s = 100, .partition = "other");
    WISH(.cpus = 8, .limit_s = 100);
    struct player *second = WISH(.cpus = 8, .limit_s = 100, .partition = "other");
    struct player *third = WISH(.nodes = 2, .cpus = 8, .limit_s = 100, .partition = "both");
    struct player *delays_second = WISH(.limit_s = 500, .partition = "other");
    struct player *delays_third = WISH(.limit_s = 1000, .partition = "other");
    stage_pass_s(stage, 5000);
    assert_int_equal(stage_started_s(second), 100);
    assert_int_equal(stage_started_s(delays_second), 200);
    assert_int_equal(stage_started_s(third), 1100);
    assert_int_equal(stage_started_s(delays_third), 1200);
    stage_free(stage);
}

TEST(a_job_that_overruns_lets_nothing_more_ahead_of_the_reservation)
{
    struct stage *stage = stage_new(one_node, SITE_POLICY_EASY);
    WISH(.limit_s = 100, .run_s = 150);
    struct player *wide = WISH(.cpus = 8, .limit_s = 100);
    stage_pass_s(stage, 120);
    struct player *brief = WISH(.limit_s = 1);
    stage_pass_s(stage, 1000);
    assert_int_equal(stage_started_s(wide), 150);
    assert_int_equal(stage_started_s(brief), 250);
    stage_free(stage);
}

/* More of them come than the node can run, and they never all end at once. */
static int64_t wait_under_stream(struct stage *stage, int64_t small_limit_s, int64_t wide_limit_s)
{
    GRand *dice = g_rand_new_with_seed(1);
    struct player *wide = NULL;
    for (int turn = 0; !(wide && wide->start_ms) && turn < 2000; turn++) {
        if (turn == 20)
            wide = WISH(.cpus = 6, .limit_s = wide_limit_s, .run_s = 1);
        WISH(.limit_s = small_limit_s, .run_s = g_rand_int_range(dice, 3000, 3600));
        stage_pass_s(stage, 400);
    }
    g_rand_free(dice);
    assert_true(wide->start_ms);
    int64_t waited_s = (wide->start_ms - wide->entry.since_ms) / 1000;
    stage_free(stage);
    return waited_s;
}

TEST(a_wide_job_starts_on_time_under_endless_small_ones)
{
    for (enum site_policy policy = 0; policy <= SITE_POLICY_FCFS; policy++) {
        int64_t grace_s = policy == SITE_POLICY_DEFAULT ? 2 * DAY_S : 0;
        int64_t most_s = 2 * HOUR_S;
        assert_in_range(wait_under_stream(stage_new(one_node, policy), HOUR_S, HOUR_S), 1,
                        most_s + grace_s);
        assert_in_range(wait_under_stream(stage_new(one_node, policy), HOUR_S, TIME_UNLIMITED), 1,
                        most_s + grace_s);
        assert_in_range(
            wait_under_stream(stage_new(one_node, policy), TIME_UNLIMITED, TIME_UNLIMITED), 1,
            most_s + grace_s);

        struct stage *stage = stage_new(one_node, policy);
        stage_limit(stage, 0, MEASURE_CPUS, COUNTER_HELD, 7);
        assert_in_range(wait_under_stream(stage, HOUR_S, HOUR_S), 1, most_s + 2 * DAY_S);
    }
}

TEST(a_job_that_a_counter_blocks_keeps_no_node_and_starts_when_time_makes_room)
{
    struct stage *stage = stage_new(one_node, SITE_POLICY_EASY);
    struct counter *counter = stage_limit(stage, 0, MEASURE_CPUS, COUNTER_TIME_LEFT, 2400);
    counter->name.reason = REASON__DEPENDENCY;
    WISH(.cpus = 2, .limit_s = 1000);
    struct player *limited = WISH(.cpus = 6, .limit_s = 100);
    struct player *other = WISH(.user = 1, .cpus = 6, .limit_s = 50);
    stage_pass_s(stage, 60);
    struct cause cause;
    assert_true(stage_cause(stage, limited, CAUSE_COUNTER, &cause));
    assert_int_equal(cause.used, 1880);
    assert_int_equal(cause.needed, 600);
    assert_int_equal(stage_reserved_ms(stage, limited), 0);
    assert_int_equal(queue_reason(stage->queue, &limited->entry), counter->name.reason);
    stage_pass_s(stage, 1000);
    assert_int_equal(stage_started_s(other), 0);
    assert_int_equal(stage_started_s(limited), 100);
    stage_free(stage);
}

static uint32_t listed(struct stage *stage, const struct player *player)
{
    return queue_listed_priority(stage->queue, &player->entry);
}

TEST(the_default_order_is_by_priority_then_age_then_share_then_likely_length)
{
    struct stage *stage = stage_new(one_node, SITE_POLICY_DEFAULT);
    WISH(.user = 1, .limit_s = DAY_S, .run_s = 10);
    stage_pass_s(stage, 10);
    WISH(.cpus = 8, .limit_s = 3 * DAY_S);
    stage_pass_s(stage, 0);
    queue_set_standing(stage->queue, &stage->users[2].claimant, (struct standing){.over = true});
    struct player *order[7];
    order[1] = WISH(.user = 2, .cpus = 8, .limit_s = DAY_S, .nice = 5, .run_s = 1);
    stage_pass_s(stage, 3 * DAY_S - 1);
    order[6] = WISH(.cpus = 8, .limit_s = 1, .nice = 1);
    order[5] = WISH(.user = 2, .cpus = 8, .limit_s = 1);
    order[4] = WISH(.cpus = 8, .limit_s = 2 * HOUR_S);
    order[3] = WISH(.user = 1, .cpus = 8, .limit_s = DAY_S, .run_s = 10);
    order[2] = WISH(.cpus = 8, .limit_s = 60);
    order[0] = WISH(.user = 2, .cpus = 8, .limit_s = DAY_S, .nice = -1, .run_s = 1);
    assert_true(stage_cause(stage, order[5], CAUSE_OVER_SHARE, NULL));
    for (size_t i = 1; i < COUNT_OF(order); i++)
        assert_true(listed(stage, order[i - 1]) > listed(stage, order[i]));
    stage_pass_s(stage, 3 * DAY_S);
    for (size_t i = 1; i < COUNT_OF(order); i++)
        assert_in_range(order[i - 1]->start_ms, 1, order[i]->start_ms - 1);
    stage_free(stage);
}

TEST(a_wide_job_is_promoted_over_all_but_quick_ones)
{
    struct stage *stage = stage_new(one_node, SITE_POLICY_DEFAULT);
    WISH(.cpus = 8, .limit_s = 3 * DAY_S);
    stage_pass_s(stage, 0);
    struct player *wide = WISH(.cpus = 8, .limit_s = DAY_S);
    stage_pass_s(stage, 11 * HOUR_S);
    struct player *usual = WISH(.limit_s = HOUR_S);
    struct player *quick = WISH(.limit_s = 60);
    assert_true(listed(stage, usual) > listed(stage, wide));
    stage_pass_s(stage, 2 * HOUR_S);
    assert_in_range(listed(stage, wide), listed(stage, usual) + 1, listed(stage, quick) - 1);
    stage_pass_s(stage, 36 * HOUR_S);
    assert_true(listed(stage, wide) > listed(stage, quick));
    stage_free(stage);
}

TEST(a_flood_of_overdue_jobs_does_not_defeat_fair_share)
{
    struct stage *stage = stage_new(one_node, SITE_POLICY_DEFAULT);
    queue_set_standing(stage->queue, &stage->users[0].claimant,
                       (struct standing){.over = true, .share = 0.5});
    for (int i = 0; i < 2000; i++)
        WISH(.cpus = 8, .limit_s = HOUR_S);
    stage_pass_s(stage, 20 * DAY_S);
    struct player *newcomer = WISH(.user = 1, .cpus = 8, .limit_s = HOUR_S);
    stage_pass_s(stage, 3 * HOUR_S);
    assert_true(newcomer->start_ms);
    stage_free(stage);
}

/* Half of each of four nodes is free, and the rest will be in an hour. */
static struct stage *stage_rivals(double share)
{
    struct stage *stage = stage_new("nodes: [{names: 'n[1-4]', cpus: 8, memory: 8G}]\n"
                                    "partitions: [{name: main, nodes: all, default: true}]\n",
                                    SITE_POLICY_DEFAULT);
    WISH(.user = 2, .nodes = 4, .tasks = 4, .cpus = 4, .limit_s = HOUR_S);
    stage_pass_s(stage, 0);
    queue_set_standing(stage->queue, &stage->users[0].claimant, (struct standing){.over = 1});
    queue_set_standing(stage->queue, &stage->users[1].claimant, (struct standing){.share = share});
    return stage;
}

TEST(nodes_are_kept_from_a_flood_for_as_many_jobs_as_wait_and_the_share_would_run)
{
    static const struct {
        double share;
        int waiting;
        int64_t flood_limit_s;
        int started;
    } cases[] = {
        {0.9, 1, DAY_S, 12}, {0.9, 3, DAY_S, 8},   {0.9, 9, DAY_S, 4},
        {0.2, 9, DAY_S, 12}, {0.9, 9, HOUR_S, 16},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct stage *stage = stage_rivals(cases[i].share);
        for (int job = 0; job < cases[i].waiting; job++)
            WISH(.user = 1, .cpus = 8, .limit_s = HOUR_S);
        for (int job = 0; job < 16; job++)
            WISH(.limit_s = cases[i].flood_limit_s);
        stage_pass_s(stage, 0);
        assert_int_equal(stage->running->len - 1, cases[i].started);
        stage_free(stage);
    }
}

TEST(kept_nodes_are_explained_and_are_given_up_when_their_owner_goes_over_too)
{
    struct stage *stage = stage_rivals(0.9);
    for (int job = 0; job < 4; job++)
        WISH(.user = 1, .cpus = 8, .limit_s = HOUR_S);
    WISH(.cpus = 4, .limit_s = DAY_S);
    struct player *refused = WISH(.cpus = 4, .limit_s = DAY_S);
    stage_pass_s(stage, 0);
    struct cause cause;
    assert_true(stage_cause(stage, refused, CAUSE_RESERVED, &cause));
    assert_int_equal(cause.needed, 3);
    stage_pass_s(stage, 1);
    assert_false(refused->start_ms);
    queue_set_standing(stage->queue, &stage->users[1].claimant,
                       (struct standing){.over = 1, .share = 0.9});
    stage_pass_s(stage, 0);
    assert_true(refused->start_ms);
    stage_free(stage);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_resource_is_reserved_and_what_is_spare_is_not),
        cmocka_unit_test(each_set_of_nodes_has_a_reservation_of_its_own),
        cmocka_unit_test(a_job_that_overruns_lets_nothing_more_ahead_of_the_reservation),
        cmocka_unit_test(a_wide_job_starts_on_time_under_endless_small_ones),
        cmocka_unit_test(a_job_that_a_counter_blocks_keeps_no_node_and_starts_when_time_makes_room),
        cmocka_unit_test(the_default_order_is_by_priority_then_age_then_share_then_likely_length),
        cmocka_unit_test(a_wide_job_is_promoted_over_all_but_quick_ones),
        cmocka_unit_test(a_flood_of_overdue_jobs_does_not_defeat_fair_share),
        cmocka_unit_test(
            nodes_are_kept_from_a_flood_for_as_many_jobs_as_wait_and_the_share_would_run),
        cmocka_unit_test(kept_nodes_are_explained_and_are_given_up_when_their_owner_goes_over_too),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
