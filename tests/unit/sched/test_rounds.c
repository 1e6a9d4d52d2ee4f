/* The scheduler on a large site: what it promises while events come in the middle of a pass, and
 * how its work grows. */
#include "base/alloc.h"
#include "sched/claims/claims.h"
#include "sched/queue/state.h"
#include "stage.h"

enum {
    HOUR = 3600
};

static const char small_site[] = "nodes: [{names: 'n[1-3]', cpus: 4, memory: 8G}]\n"
                                 "licences: {solver: 1}\n";

static void judge_up_to(struct stage *stage, const struct player *player)
{
    for (int slices = 0; !queue_presses_on(stage->queue) ||
                         key_compare(&stage->queue->pass.cursor, &player->entry.lane->key) < 0;
         slices++) {
        assert_true(slices < 50);
        assert_null(stage_start_next(stage));
    }
}

/* The job behind is short enough to backfill, and its turn comes just after the end. */
static void assert_first_gets_what_is_freed(struct stage *stage, struct wish wish)
{
    wish.limit_s = HOUR;
    struct player *running = stage_submit(stage, wish);
    stage_start_all(stage);
    queue_set_pace(stage->queue, PACE_HURRIED);
    struct player *first = stage_submit(stage, wish);
    /* A pass pauses only before a lane that it has to judge. */
    stage_limit(stage, 1, MEASURE_JOBS, COUNTER_HELD, 0);
    struct player *between = WISH(.user = 1, .limit_s = 60);
    wish.limit_s = 60;
    struct player *behind = stage_submit(stage, wish);
    judge_up_to(stage, between);
    stage_end(stage, running);
    stage_start_all(stage);
    assert_true(first->holding && !behind->holding);
    stage_free(stage);
}

TEST(what_is_freed_during_a_pass_goes_to_the_job_ahead)
{
    assert_first_gets_what_is_freed(stage_new(small_site, SITE_POLICY_EASY),
                                    (struct wish){.nodes = 3, .cpus = 3});
    assert_first_gets_what_is_freed(stage_new(small_site, SITE_POLICY_EASY),
                                    (struct wish){.licences = 1});
    struct stage *stage = stage_new(small_site, SITE_POLICY_EASY);
    stage_limit(stage, 0, MEASURE_JOBS, COUNTER_HELD, 1);
    assert_first_gets_what_is_freed(stage, (struct wish){0});
}

TEST(a_pass_gets_to_the_last_lane_however_many_jobs_end_meanwhile)
{
    struct stage *stage = stage_new("nodes: [{names: 'n[1-60]', cpus: 1, memory: 1G},\n"
                                    "        {names: spare, cpus: 1, memory: 1G}]\n",
                                    SITE_POLICY_EASY);
    for (int i = 0; i < 60; i++)
        WISH(.off = "spare", .limit_s = HOUR);
    stage_start_all(stage);
    stage_limit(stage, 1, MEASURE_JOBS, COUNTER_HELD, 0);
    for (int i = 0; i < 10; i++)
        WISH(.user = 1, .limit_s = HOUR + i);
    struct player *last = WISH(.user = 2, .on = "spare");
    queue_set_pace(stage->queue, PACE_HURRIED);
    while (!stage_start_next(stage)) {
        assert_true(stage->running->len > 0);
        stage_end(stage, stage->running->pdata[0]);
    }
    assert_non_null(last->holding);
    stage_free(stage);
}

/* A wide job has a reservation, ten lanes are stopped by a limit, and behind them come a job that
 * would delay the wide one and, last, one that would not. */
static void assert_pass_outlasts(void (*disturb)(struct stage *stage, struct player *wide))
{
    struct stage *stage = stage_new(small_site, SITE_POLICY_EASY);
    WISH(.limit_s = HOUR);
    stage_start_all(stage);
    struct player *wide = WISH(.nodes = 3, .cpus = 4);
    for (int i = 0; i < 50; i++)
        WISH(.nodes = 3, .cpus = 4);
    stage_limit(stage, 1, MEASURE_JOBS, COUNTER_HELD, 0);
    for (int i = 0; i < 10; i++)
        WISH(.user = 1, .limit_s = HOUR + i);
    WISH(.user = 2, .limit_s = INT64_C(2) * HOUR);
    struct player *last = WISH(.user = 2);
    queue_set_pace(stage->queue, PACE_HURRIED);
    for (int slices = 0; !stage_start_next(stage); slices++) {
        assert_true(slices < 50);
        disturb(stage, wide);
    }
    assert_non_null(last->holding);
    stage_free(stage);
}

static void ask_why(struct stage *stage, struct player *wide)
{
    assert_true(stage_cause(stage, wide, CAUSE_SHORTAGE, NULL));
}

static void cancel_the_reserved_job(struct stage *stage, UNUSED struct player *wide)
{
    if (stage->queue->pass.honoured > 0)
        queue_remove(stage->queue, stage->queue->reservations[0].lane->head);
}

TEST(a_pass_gets_to_the_last_lane_however_often_it_loses_its_reservations)
{
    assert_pass_outlasts(ask_why);
    assert_pass_outlasts(cancel_the_reserved_job);
}

/* Of islands of 32 nodes. */
static struct stage *open_large_stage(int islands)
{
    AUTO_BUF struct buf site = {0};
    buf_add_text(&site, "nodes:\n");
    for (int i = 0; i < islands; i++)
        buf_printf(&site, "  - {names: 'i%dn[1-32]', cpus: 8, memory: 8G, switch: i%d}\n", i, i);
    buf_add_text(&site, "switches:\n  - {name: core}\n");
    for (int i = 0; i < islands; i++)
        buf_printf(&site, "  - {name: i%d, parent: core}\n", i);
    return stage_new(site.data, SITE_POLICY_DEFAULT);
}

static size_t island_of(const struct stage *stage, const struct player *player, size_t seat)
{
    return stage->site->nodes[player->holding->seating.seats[seat].node].island;
}

TEST(among_many_islands_a_job_takes_the_fullest_that_holds_it)
{
    struct stage *stage = open_large_stage(12);
    struct player *nine = WISH(.on = "i9n[1-20]", .exclusive = true);
    struct player *seven = WISH(.on = "i7n[1-28]", .exclusive = true);
    stage_start_all(stage);
    struct player *wide = WISH(.tasks = 80);
    stage_start_all(stage);
    assert_int_equal(wide->holding->seating.count, 10);
    for (size_t seat = 0; seat < 10; seat++)
        assert_int_equal(island_of(stage, wide, seat), island_of(stage, nine, 0));
    struct player *three = WISH(.nodes = 3);
    stage_start_all(stage);
    assert_int_equal(island_of(stage, three, 2), island_of(stage, seven, 0));
    stage_free(stage);
}

/* Every node has free CPUs or free memory, but none has both. */
static struct stage *open_stranded_stage(int islands, uint32_t lanes)
{
    struct stage *stage = open_large_stage(islands);
    for (int i = 0; i < islands * 16; i++) {
        WISH(.cpus = 7, .memory_mib = 1200, .limit_s = HOUR);
        WISH(.cpus = 2, .memory_mib = 8000, .limit_s = HOUR);
    }
    stage_start_all(stage);
    for (uint32_t i = 0; i < lanes; i++)
        WISH(.user = i % STAGE_USERS, .cpus = 2 + i % 4, .memory_mib = 300 + i,
             .limit_s = 60 + i % 97);
    queue_set_pace(stage->queue, PACE_LIVE);
    return stage;
}

static int64_t work_of_a_pass(int islands, uint32_t lanes)
{
    struct stage *stage = open_stranded_stage(islands, lanes);
    struct queue_counts before = queue_counts(stage->queue);
    stage_start_all(stage);
    struct queue_counts after = queue_counts(stage->queue);
    assert_int_equal(after.started, before.started);
    stage_free(stage);
    return after.work - before.work;
}

TEST(a_lane_that_cannot_fit_costs_no_look_at_the_nodes)
{
    int64_t added = work_of_a_pass(16, 1200) - work_of_a_pass(16, 200);
    assert_in_range(added / 1000, 1, 100);
}

static int64_t work_without_a_licence(uint32_t lanes)
{
    struct stage *stage = stage_new(small_site, SITE_POLICY_EASY);
    WISH(.licences = 1);
    stage_start_all(stage);
    for (uint32_t i = 0; i < lanes; i++)
        WISH(.licences = 1, .limit_s = 60 + i);
    int64_t before = queue_counts(stage->queue).work;
    assert_null(stage_start_next(stage));
    int64_t work = queue_counts(stage->queue).work - before;
    struct player *unlicensed = WISH(.limit_s = HOUR);
    assert_ptr_equal(stage_start_next(stage), unlicensed);
    stage_free(stage);
    return work;
}

TEST(a_pass_ends_once_all_that_waits_needs_a_licence_that_has_run_out)
{
    assert_int_equal(work_without_a_licence(1000), work_without_a_licence(100));
}

TEST(work_that_starts_nothing_keeps_to_its_part_of_the_time)
{
    enum {
        SPAN_MS = 400
    };
    struct stage *stage = open_stranded_stage(2, 200);
    struct pace pace = PACE_LIVE;
    pace.rest_ratio = 2000;
    queue_set_pace(stage->queue, pace);
    uint64_t passes = queue_counts(stage->queue).passes;
    for (int ms = 0; ms < SPAN_MS; ms++) {
        queue_set_time(stage->queue, ++stage->now_ms);
        queue_judge_afresh(stage->queue);
        stage_start_all(stage);
    }
    assert_in_range(queue_counts(stage->queue).passes - passes, 2, SPAN_MS / 4);

    /* An end during a rest is not forgotten. */
    while (!queue_is_resting(stage->queue)) {
        queue_judge_afresh(stage->queue);
        stage_start_all(stage);
    }
    stage_end(stage, stage->running->pdata[0]);
    guint running = stage->running->len;
    stage_pass_s(stage, 2);
    assert_true(stage->running->len > running);
    stage_free(stage);
}

TEST(a_large_queue_is_listed_once_for_many_changes)
{
    struct stage *stage = open_stranded_stage(1, 50);
    queue_set_pace(stage->queue, PACE_HURRIED);
    stage_start_all(stage);
    struct player *first = WISH(.user = 1, .exclusive = true, .limit_s = 1);
    assert_int_equal(queue_reason(stage->queue, &first->entry), REASON__RESOURCES);
    uint64_t listings = stage->queue->listings;
    struct player *late = WISH(.exclusive = true, .limit_s = HOUR);
    assert_in_range(queue_listed_priority(stage->queue, &late->entry), 1,
                    queue_listed_priority(stage->queue, &first->entry) - 1);
    assert_int_equal(stage->queue->listings, listings);
    stage_free(stage);
}

TEST(a_job_that_comes_after_a_listing_is_said_to_lack_its_licence)
{
    struct stage *stage = stage_new(small_site, SITE_POLICY_EASY);
    queue_set_pace(stage->queue, PACE_HURRIED);
    WISH(.licences = 1);
    struct player *wide = WISH(.nodes = 3, .cpus = 4);
    stage_start_all(stage);
    assert_int_equal(queue_reason(stage->queue, &wide->entry), REASON__RESOURCES);
    assert_int_equal(queue_reason(stage->queue, &WISH(.licences = 1)->entry), REASON__LICENCES);
    stage_free(stage);
}

TEST(jobs_that_differ_only_in_numbers_share_their_sets_of_nodes)
{
    struct stage *stage = open_large_stage(2);
    const struct demand *one = shape_demand(WISH(.memory_mib = 1)->entry.shape);
    const struct demand *other = shape_demand(WISH(.tasks = 2, .limit_s = 61)->entry.shape);
    assert_ptr_equal(other->choices[0].ways[0].nodes, one->reach);
    assert_ptr_equal(other->relaxed->reach, one->reach);
    stage_free(stage);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_is_freed_during_a_pass_goes_to_the_job_ahead),
        cmocka_unit_test(a_pass_gets_to_the_last_lane_however_many_jobs_end_meanwhile),
        cmocka_unit_test(a_pass_gets_to_the_last_lane_however_often_it_loses_its_reservations),
        cmocka_unit_test(among_many_islands_a_job_takes_the_fullest_that_holds_it),
        cmocka_unit_test(a_lane_that_cannot_fit_costs_no_look_at_the_nodes),
        cmocka_unit_test(a_pass_ends_once_all_that_waits_needs_a_licence_that_has_run_out),
        cmocka_unit_test(work_that_starts_nothing_keeps_to_its_part_of_the_time),
        cmocka_unit_test(a_large_queue_is_listed_once_for_many_changes),
        cmocka_unit_test(a_job_that_comes_after_a_listing_is_said_to_lack_its_licence),
        cmocka_unit_test(jobs_that_differ_only_in_numbers_share_their_sets_of_nodes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
