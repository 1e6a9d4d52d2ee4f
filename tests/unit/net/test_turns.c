#include "net/turns.h"
#include "unit.h"

enum {
    FLOOD = 200,
    BUSY = 1000,
    OTHER = 1001,
    START_US = 10000000,
    WORK_US = 1000,
};

struct scene {
    struct turns *turns;
    struct turn flood[FLOOD];
    int64_t now_us;
};

static void begin(struct scene *scene)
{
    *scene = (struct scene){turns_new(), .now_us = START_US};
    turns_note_call(scene->turns, BUSY, scene->now_us);
    for (size_t i = 0; i < FLOOD; i++)
        turn_join(&scene->flood[i], scene->turns, BUSY, &scene->flood[i]);
}

/* Serves all that waits, and gives how long that took. */
static int64_t finish(struct scene *scene)
{
    for (;;) {
        int64_t again_us = 0;
        if (turns_take(scene->turns, scene->now_us, &again_us)) {
            turns_note_work(scene->turns, BUSY, scene->now_us, scene->now_us + WORK_US);
            scene->now_us += WORK_US;
        } else if (again_us) {
            assert_true(again_us > scene->now_us);
            scene->now_us = again_us;
        } else {
            turns_free(scene->turns);
            return scene->now_us - START_US;
        }
    }
}

static void *take(struct scene *scene)
{
    return turns_take(scene->turns, scene->now_us, &(int64_t){0});
}

TEST(users_alternate_and_each_keeps_their_order)
{
    struct scene scene;
    begin(&scene);
    struct turn others[2] = {0};
    turn_join(&others[0], scene.turns, OTHER, &others[0]);
    turn_join(&others[1], scene.turns, OTHER, &others[1]);
    turn_join(&others[0], scene.turns, OTHER, &others[0]);
    turn_leave(&scene.flood[1]);
    const struct turn *order[] = {&scene.flood[0], &others[0],      &scene.flood[2],
                                  &others[1],      &scene.flood[3], &scene.flood[4]};
    for (size_t i = 0; i < COUNT_OF(order); i++)
        assert_ptr_equal(take(&scene), order[i]);
    finish(&scene);
}

TEST(a_user_who_is_alone_never_rests)
{
    struct scene scene;
    begin(&scene);
    assert_int_equal(finish(&scene), FLOOD * WORK_US);
}

TEST(in_company_a_flood_gets_a_quarter_of_the_time)
{
    struct scene scene;
    begin(&scene);
    turns_note_call(scene.turns, OTHER, scene.now_us);
    turns_note_call(scene.turns, BUSY, scene.now_us);
    turns_note_call(scene.turns, BUSY, scene.now_us);
    assert_in_range(finish(&scene), FLOOD * WORK_US * 35 / 10, FLOOD * WORK_US * 4);
}

TEST(company_that_has_left_holds_nobody_back)
{
    struct scene scene;
    begin(&scene);
    turns_note_call(scene.turns, OTHER, scene.now_us - 1000000);
    assert_int_equal(finish(&scene), FLOOD * WORK_US);
}

TEST(a_single_call_never_waits_for_a_rest)
{
    struct scene scene;
    begin(&scene);
    turns_note_call(scene.turns, OTHER, scene.now_us);
    assert_non_null(take(&scene));
    turns_note_work(scene.turns, BUSY, scene.now_us - 500000, scene.now_us);
    assert_null(take(&scene));
    struct turn other = {0};
    turn_join(&other, scene.turns, OTHER, &other);
    assert_ptr_equal(take(&scene), &other);
    turns_note_work(scene.turns, OTHER, scene.now_us - 500000, scene.now_us);
    turn_join(&other, scene.turns, OTHER, &other);
    assert_ptr_equal(take(&scene), &other);
    finish(&scene);
}

TEST(a_flood_shares_a_commit_and_then_leaves_the_disk_idle_thrice_as_long)
{
    struct scene scene;
    begin(&scene);
    turns_note_call(scene.turns, OTHER, scene.now_us);
    turns_note_work(scene.turns, BUSY, scene.now_us - 10000, scene.now_us); /* its credit */
    size_t count = 0;
    for (struct turn *turn = NULL; (turn = take(&scene)); count++, scene.now_us += 100)
        turn_begin_work(turn, scene.turns, BUSY, scene.now_us);
    assert_in_range(count, 10, 30);

    int64_t again_us = 0;
    scene.now_us = START_US + 10000;
    for (size_t i = 0; i < count; i++) {
        assert_null(turns_take(scene.turns, scene.now_us, &again_us));
        assert_int_equal(again_us, 0);
        assert_int_equal(turn_end_work(&scene.flood[i], scene.now_us), i == count - 1);
    }
    assert_null(turns_take(scene.turns, scene.now_us, &again_us));
    assert_int_equal(again_us, scene.now_us + 30000);
    finish(&scene);
}

TEST(a_commit_that_many_users_share_earns_none_of_them_a_rest)
{
    struct scene scene;
    begin(&scene);
    turns_note_call(scene.turns, OTHER, scene.now_us);
    struct turn others[4] = {0};
    for (size_t commit = 0; commit < FLOOD / 2; commit++) {
        struct turn *turn = take(&scene);
        assert_non_null(turn);
        turn_begin_work(turn, scene.turns, BUSY, scene.now_us);
        for (uint32_t i = 0; i < COUNT_OF(others); i++)
            turn_begin_work(&others[i], scene.turns, OTHER + i, scene.now_us);
        scene.now_us += 5000;
        turn_end_work(turn, scene.now_us);
        for (size_t i = 0; i < COUNT_OF(others); i++)
            turn_end_work(&others[i], scene.now_us);
    }
    finish(&scene);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(users_alternate_and_each_keeps_their_order),
        cmocka_unit_test(a_user_who_is_alone_never_rests),
        cmocka_unit_test(in_company_a_flood_gets_a_quarter_of_the_time),
        cmocka_unit_test(company_that_has_left_holds_nobody_back),
        cmocka_unit_test(a_single_call_never_waits_for_a_rest),
        cmocka_unit_test(a_flood_shares_a_commit_and_then_leaves_the_disk_idle_thrice_as_long),
        cmocka_unit_test(a_commit_that_many_users_share_earns_none_of_them_a_rest),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
