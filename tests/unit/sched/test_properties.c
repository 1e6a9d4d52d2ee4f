/* What must hold of any schedule, tried on seeded random workloads under each policy. */
#include "model/job.h"
#include "sched/forecast/snapshot.h"
#include "stage.h"

#define YEAR_S (INT64_C(365) * 24 * 3600)

enum {
    SEEDS = 12,
    TURNS = 120,
    NODES = 6,
};

static const char site_text[] = "nodes:\n"
                                "  - {names: 'n[1-4]', cpus: 8, memory: 8G, tmp: 8G}\n"
                                "  - {names: 'g[1-2]', cpus: 8, memory: 16G, gpus: 2}\n"
                                "partitions:\n"
                                "  - {name: main, nodes: 'n[1-4],g[1-2]', default: true}\n"
                                "  - {name: left, nodes: 'n[1-2]'}\n"
                                "  - {name: right, nodes: 'n[2-4]'}\n"
                                "licences: {solver: 3}\n";

static struct wish random_wish(GRand *dice)
{
    static char *const partitions[] = {"main", "main", "left", "right"};
    struct wish wish = {.user = below(dice, STAGE_USERS)};
    wish.nodes = sometimes(dice, 5);
    wish.tasks = sometimes(dice, 24);
    wish.cpus = sometimes(dice, 8);
    wish.memory_mib = 2000 * sometimes(dice, 6);
    wish.gpus = sometimes(dice, 2);
    wish.tmp_mib = 4000 * sometimes(dice, 2);
    wish.licences = sometimes(dice, 3);
    wish.partition = partitions[below(dice, COUNT_OF(partitions))];
    wish.limit_s = INT64_C(3000) << below(dice, 5);
    wish.run_s = below(dice, 3) ? 1 + below(dice, (int32_t)wish.limit_s) : 0;
    return wish;
}

static void add_limits(struct stage *stage)
{
    stage_limit(stage, 0, MEASURE_CPUS, COUNTER_HELD, 24);
    stage_limit(stage, 0, MEASURE_JOBS, COUNTER_HELD, 3);
    stage_limit(stage, 1, MEASURE_CPUS, COUNTER_TIME_LEFT, 400000);
    stage_limit(stage, 1, MEASURE_NODES, COUNTER_HELD, 5);
    stage_limit(stage, 2, MEASURE_GPUS, COUNTER_HELD, 2);
    stage_limit(stage, 2, MEASURE_MEMORY_MIB, COUNTER_HELD, 20000);
}

static void for_each_stage(void (*play)(struct stage *stage, GRand *dice))
{
    for (enum site_policy policy = 0; policy <= SITE_POLICY_FCFS; policy++) {
        for (guint32 seed = 1; seed <= SEEDS; seed++) {
            struct stage *stage = stage_new(site_text, policy);
            if (seed % 3 == 0)
                queue_set_pace(stage->queue, PACE_HURRIED);
            GRand *dice = g_rand_new_with_seed(seed);
            play(stage, dice);
            g_rand_free(dice);
            stage_free(stage);
        }
    }
}

/* By the jobs themselves, and not by the queue's own sums. */
static void assert_counter_holds(const struct stage *stage, uint32_t user,
                                 const struct counter *counter)
{
    int64_t use = 0;
    for (guint i = 0; i < stage->running->len; i++) {
        const struct player *player = stage->running->pdata[i];
        int64_t left_s = player->wish.limit_s - (stage->now_ms - player->start_ms) / 1000;
        if (player->wish.user == user)
            use += extent_of_seating(&player->holding->seating).of[counter->measure] *
                   (counter->basis == COUNTER_HELD ? 1 : left_s);
    }
    assert_true(use <= counter->cap);
}

static void check_start(struct stage *stage, struct player *player)
{
    stage_assert_sums(stage);
    const struct user *user = &stage->users[player->wish.user];
    for (size_t i = 0; i < user->terms.charge_count; i++)
        assert_counter_holds(stage, player->wish.user, &user->counters[i]);
    for (uint64_t i = 0; i + 1 < player->entry.id; i++) {
        const struct player *older = stage->players->pdata[i];
        if (older->entry.shape == player->entry.shape && older->wish.user == player->wish.user)
            assert_true(older->start_ms);
    }
}

static void ask_why_the_latest_waits(struct stage *stage)
{
    const struct player *latest =
        stage->players->len > 0 ? stage->players->pdata[stage->players->len - 1] : NULL;
    if (latest && queue_has(&latest->entry))
        stage_reserved_ms(stage, latest);
}

static void play_within_bounds(struct stage *stage, GRand *dice)
{
    add_limits(stage);
    stage->after_start = check_start;
    for (int turn = 0; turn < TURNS; turn++) {
        struct wish wish = random_wish(dice);
        if (wish.user == 3 && below(dice, 4) == 0)
            wish = (struct wish){3, wish.nodes, .limit_s = TIME_UNLIMITED, .run_s = 5000};
        for (uint32_t copies = 1 + sometimes(dice, 4); copies > 0; copies--)
            stage_submit(stage, wish);
        struct claimant *claimant = &stage->users[below(dice, STAGE_USERS)].claimant;
        queue_set_standing(stage->queue, claimant, (struct standing){.over = below(dice, 2)});
        size_t node = below(dice, NODES);
        queue_set_usable(stage->queue, node, below(dice, 8));
        /* These events may come in the middle of a pass. */
        for (uint32_t slices = below(dice, 8); slices > 0; slices--) {
            stage_start_next(stage);
            if (turn % 4 == 0)
                ask_why_the_latest_waits(stage);
        }
        if (stage->running->len > 0 && below(dice, 3) == 0)
            stage_end(stage, stage->running->pdata[below(dice, (int32_t)stage->running->len)]);
        if (below(dice, 2))
            stage_pass_s(stage, below(dice, 6000));
    }
    for (size_t n = 0; n < NODES; n++)
        queue_set_usable(stage->queue, n, true);
    stage_pass_s(stage, YEAR_S);
    for (guint i = 0; i < stage->players->len; i++) {
        const struct player *player = stage->players->pdata[i];
        struct cause cause = {0};
        assert_true(player->start_ms || (stage_cause(stage, player, CAUSE_COUNTER, &cause) &&
                                         cause.needed > cause.total));
    }
}

TEST(nothing_is_over_allocated_no_counter_is_passed_and_equal_jobs_start_in_order)
{
    for_each_stage(play_within_bounds);
}

static struct player *first_in_line(struct stage *stage)
{
    struct player *first = NULL;
    for (guint i = 0; i < stage->players->len; i++) {
        struct player *player = stage->players->pdata[i];
        if (queue_has(&player->entry) &&
            (!first || queue_listed_priority(stage->queue, &player->entry) >
                           queue_listed_priority(stage->queue, &first->entry)))
            first = player;
    }
    return first;
}

static void play_promises(struct stage *stage, GRand *dice)
{
    bool keeps_its_place = stage->site->policy == SITE_POLICY_EASY;
    g_autoptr(GArray) promises = g_array_new(false, true, sizeof(int64_t));
    g_array_set_size(promises, TURNS);
    for (int turn = 0; turn < TURNS; turn++) {
        struct wish wish = random_wish(dice);
        wish.licences = 0;
        stage_submit(stage, wish);
        struct player *first = first_in_line(stage);
        int64_t promised_ms = first ? stage_reserved_ms(stage, first) : 0;
        stage_start_all(stage);
        if (promised_ms && !first->start_ms)
            assert_in_range(stage_reserved_ms(stage, first), 1, promised_ms);
        if (promised_ms && keeps_its_place &&
            !g_array_index(promises, int64_t, first->entry.id - 1))
            g_array_index(promises, int64_t, first->entry.id - 1) = promised_ms;
        stage_pass_s(stage, below(dice, 2000));
    }
    stage_pass_s(stage, YEAR_S);
    for (guint i = 0; i < stage->players->len; i++)
        if (g_array_index(promises, int64_t, i))
            assert_in_range(((struct player *)stage->players->pdata[i])->start_ms, 1,
                            g_array_index(promises, int64_t, i));
    assert_true(queue_counts(stage->queue).backfilled > 0 ||
                stage->site->policy == SITE_POLICY_FCFS);
}

TEST(no_reservation_is_delayed_by_backfill)
{
    for_each_stage(play_promises);
}

/* Causes are found without the short cuts of a pass, so this tests those too. */
static void play_causes(struct stage *stage, GRand *dice)
{
    for (int turn = 0; turn < TURNS && stage->site->policy != SITE_POLICY_FCFS; turn++) {
        stage_submit(stage, random_wish(dice));
        stage_pass_s(stage, below(dice, 1500));
        for (guint i = 0; i < stage->players->len && turn % 5 == 0; i++) {
            const struct player *player = stage->players->pdata[i];
            if (!queue_has(&player->entry))
                continue;
            struct causes causes = causes_find(stage->queue, &player->entry);
            assert_true(causes.count > 0 && causes.items[0].kind < CAUSE_AHEAD);
            free(causes.items);
        }
    }
}

TEST(no_job_waits_without_a_cause)
{
    for_each_stage(play_causes);
}

static void play_forecast(struct stage *stage, GRand *dice)
{
    add_limits(stage);
    for (int turn = 0; turn < TURNS; turn++) {
        stage_submit(stage, random_wish(dice));
        stage_pass_s(stage, below(dice, 600));
    }
    struct snapshot *snapshot = snapshot_new(stage->queue);
    g_autoptr(GPtrArray) waiting = g_ptr_array_new();
    for (guint i = 0; i < stage->players->len; i++) {
        struct player *player = stage->players->pdata[i];
        player->wish.run_s = 0;
        player->end_ms = player->start_ms + player->wish.limit_s * 1000;
        if (queue_has(&player->entry)) {
            snapshot_add(snapshot, &(struct prospect){player->entry, 1});
            g_ptr_array_add(waiting, player);
        }
    }
    assert_true(waiting->len > 10);
    struct forecast *forecast = forecast_run(snapshot);
    stage_pass_s(stage, YEAR_S);
    for (guint i = 0; i < waiting->len; i++) {
        const struct player *player = waiting->pdata[i];
        const struct estimate *estimate = forecast_find(forecast, player->entry.id);
        assert_int_equal(estimate ? estimate->start_ms : 0, player->start_ms);
    }
    forecast_free(forecast);
    snapshot_release(snapshot);
}

TEST(a_forecast_is_what_happens_when_jobs_run_to_their_limits)
{
    for_each_stage(play_forecast);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(
            nothing_is_over_allocated_no_counter_is_passed_and_equal_jobs_start_in_order),
        cmocka_unit_test(no_reservation_is_delayed_by_backfill),
        cmocka_unit_test(no_job_waits_without_a_cause),
        cmocka_unit_test(a_forecast_is_what_happens_when_jobs_run_to_their_limits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
