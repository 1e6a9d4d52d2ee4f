#include "asks.h"
#include "core/jobs/screening.h"

static void install_hook(struct rig *rig)
{
    rig_crash(rig, RIG_SITE "hooks: {submit: /hook}\n");
}

/* Makes the call once for its question, and then again with the verdict. */
static const Reply *submit_judged(struct rig *rig, const char *key, enum err_code verdict)
{
    struct screenings screenings = {0};
    rig->screenings = &screenings;
    const Reply *reply = ask_submit(rig, (struct submission){.key = key});
    if (screenings_are_awaited(&screenings)) {
        assert_int_equal(reply_code(reply), ERR_TRY_LATER);
        screenings.items[0].code = verdict;
        screenings.items[0].refusal = "no";
        screenings.items[0].notice = "mind";
        screenings.judged++;
        reply = ask_submit(rig, (struct submission){.key = key});
    }
    rig->screenings = NULL;
    arena_free(&screenings.arena);
    return reply;
}

RIG_TEST(nothing_is_admitted_or_edited_without_a_verdict)
{
    SUBMIT(.hold = true);
    install_hook(rig);
    assert_int_equal(TRY_SUBMIT(.hold = true), ERR_UNSUPPORTED);
    struct screenings screenings = {0};
    rig->screenings = &screenings;
    assert_int_equal(TRY_UPDATE(ALICE, "1", CPUS_PER_TASK, 2, ""), ERR_TRY_LATER);
    assert_int_equal(screenings.items[0].proposed.request->resources->chunks[0]->cpus_per_task, 2);
    assert_int_not_equal(rig_job(rig, "1")->request->resources->chunks[0]->cpus_per_task, 2);
    screenings.judged++;
    UPDATE(ALICE, "1", CPUS_PER_TASK, 2, "");
    assert_int_equal(TRY_UPDATE(ALICE, "1", CPUS_PER_TASK, 3, ""), ERR_TRY_LATER);
    arena_free(&screenings.arena);
}

RIG_TEST(a_retried_call_keeps_its_first_verdict)
{
    install_hook(rig);
    assert_int_equal(reply_code(submit_judged(rig, "a", ERR_NONE)), ERR_NONE);
    assert_int_equal(reply_code(submit_judged(rig, "b", ERR_REFUSED_BY_SITE)), ERR_REFUSED_BY_SITE);
    assert_int_equal(reply_code(submit_judged(rig, "c", ERR_TRY_LATER)), ERR_TRY_LATER);
    rig_crash(rig, NULL);
    const Submitted *again = submit_judged(rig, "a", ERR_REFUSED_BY_SITE)->submitted;
    assert_int_equal(again->job_id, 1);
    assert_string_equal(again->notices[0], "mind");
    assert_int_equal(reply_code(submit_judged(rig, "b", ERR_NONE)), ERR_REFUSED_BY_SITE);
    assert_int_equal(submit_judged(rig, "c", ERR_NONE)->submitted->job_id, 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nothing_is_admitted_or_edited_without_a_verdict),
        cmocka_unit_test(a_retried_call_keeps_its_first_verdict),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
