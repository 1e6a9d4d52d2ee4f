/* What those who follow the cluster are told, and the totals that they read. */
#include "asks.h"
#include "core/listing/change_feed.h"
#include "core/state.h"

static void no_label(UNUSED const Job *job, UNUSED JobChange *change, UNUSED struct arena *arena)
{
}

#define READ(reader) change_feed_read(reader, no_label, &rig->arena)

static struct change_feed_reader *subscribe(struct rig *rig, enum who who)
{
    struct change_feed_reader *reader = NULL;
    assert_succeeds(change_feed_subscribe(rig->core, who, &reader, &err));
    assert_true(READ(reader)->missed);
    return reader;
}

RIG_TEST(each_reader_is_told_the_present_state_once)
{
    SUBMIT(.hold = true);
    assert_null(rig->core->change_feed);
    struct change_feed_reader *quick = subscribe(rig, ALICE);
    struct change_feed_reader *slow = subscribe(rig, BOB);
    assert_false(change_feed_has_news(quick));

    SUBMIT(.cpus = 3);
    const Bulletin *first = READ(quick);
    assert_int_equal(first->n_jobs, 1);
    assert_int_equal(first->jobs[0]->state, JOB_STATE__RUNNING);
    assert_int_equal(first->n_nodes, 1);
    assert_int_equal(first->nodes[0]->used_cpus, 3);
    assert_false(change_feed_has_news(quick));
    change_feed_leave(quick);

    rig_exit(rig, "2", 0);
    const Bulletin *both = READ(slow);
    assert_false(both->missed);
    assert_int_equal(both->n_jobs, 1);
    assert_int_equal(both->jobs[0]->state, JOB_STATE__COMPLETED);
    assert_int_equal(both->nodes[0]->used_cpus, 0);

    rig_disconnect(rig);
    const Bulletin *silence = READ(slow);
    assert_int_equal(silence->n_nodes, 2);
    assert_false(silence->nodes[1]->responding);
    change_feed_leave(slow);
    assert_null(rig->core->change_feed);
}

RIG_TEST(a_reader_that_falls_behind_is_told_so)
{
    struct change_feed_reader *reader = subscribe(rig, ALICE);
    for (size_t i = 0; i < CHANGE_FEED_RING_ENTRIES; i++)
        change_feed_note(rig->core, CHANGE_FEED_NOTICES, 0);
    assert_true(READ(reader)->notices);
    SUBMIT(.hold = true);
    for (size_t i = 0; i < CHANGE_FEED_RING_ENTRIES; i++)
        change_feed_note(rig->core, CHANGE_FEED_NOTICES, 0);
    assert_true(READ(reader)->missed);
    SUBMIT(.hold = true);
    assert_int_equal(READ(reader)->jobs[0]->id, 2);
    change_feed_leave(reader);
}

RIG_TEST(a_user_has_only_so_many_readers)
{
    struct change_feed_reader *readers[CHANGE_FEED_READERS_A_USER + 1];
    for (size_t i = 0; i < CHANGE_FEED_READERS_A_USER; i++)
        readers[i] = subscribe(rig, ALICE);
    assert_fails(
        change_feed_subscribe(rig->core, ALICE, &readers[CHANGE_FEED_READERS_A_USER], &err),
        ERR_TRY_LATER, "at once");
    readers[CHANGE_FEED_READERS_A_USER] = subscribe(rig, BOB);
    for (size_t i = 0; i < COUNT_OF(readers); i++)
        change_feed_leave(readers[i]);
}

#define assert_totals(waiting, running) \
    do { \
        const Statistics *read = statistics_read(rig->core, false, &rig->arena); \
        assert_int_equal(read->jobs_pending, waiting); \
        assert_int_equal(read->jobs_running, running); \
    } while (0)

RIG_TEST(the_totals_follow_every_task)
{
    SUBMIT(.array = "1-10", .cpus = 4);
    assert_totals(8, 2);
    ACT(ALICE, CANCEL, "1_8-10");
    assert_totals(5, 2);
    rig_exit(rig, "1_1", 0);
    assert_totals(4, 2);
    rig_crash(rig, NULL);
    rig_connect(rig);
    assert_totals(4, 2);
    ACT(ALICE, CANCEL, "1");
    assert_totals(0, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_reader_is_told_the_present_state_once),
        cmocka_unit_test(a_reader_that_falls_behind_is_told_so),
        cmocka_unit_test(a_user_has_only_so_many_readers),
        cmocka_unit_test(the_totals_follow_every_task),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
