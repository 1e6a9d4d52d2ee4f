#include "unit.h"

#include "model/wire.h"
#include "tree/label.h"
#include "tree/layout.h"
#include "tree/redirect.h"
#include "tree/session.h"

/* Rank N is on node N. */
static Step *step_on(uint32_t nodes, struct arena *arena)
{
    Step *step = wire_new(arena, &step__descriptor);
    for (uint32_t node = 0; node < nodes; node++) {
        StepShare *share = wire_new(arena, &step_share__descriptor);
        ARENA_PUSH(arena, share->ranks, share->n_ranks, node);
        ARENA_PUSH(arena, step->shares, step->n_shares, share);
    }
    return step;
}

TEST(a_thousand_nodes_each_have_one_parent_and_few_children)
{
    AUTO_ARENA struct arena arena = {0};
    const Step *step = step_on(1000, &arena);
    Plan plan = PLAN__INIT;
    for (plan.fan_out = 0; plan.fan_out < 100; plan.fan_out = 3 * plan.fan_out + 1) {
        uint32_t next = 1;
        for (uint32_t node = 0; node < 1000; node++) {
            struct children below = layout_children(step, &plan, node);
            assert_in_range(below.count, 0, LAYOUT_FAN_OUT);
            for (uint32_t child = below.first; child < below.first + below.count; child++) {
                assert_int_equal(child, next++);
                assert_true(layout_leads_to(step, &plan, node, child));
                assert_false(layout_leads_to(step, &plan, child, node));
                assert_int_equal(layout_leads_to(step, &plan, below.first, child),
                                 child == below.first);
            }
        }
        assert_int_equal(next, 1000);
    }
}

TEST(labels_are_aligned_and_never_share_a_line)
{
    struct labeller labeller = labeller_for(11);
    AUTO_BUF struct buf out = {0};
    labeller_add(&labeller, &out, 3, "a\n\nb", 4);
    labeller_add(&labeller, &out, 3, "c", 1);
    labeller_add(&labeller, &out, 10, "d", 1);
    labeller_end_line(&labeller, &out);
    labeller_end_line(&labeller, &out);
    assert_string_equal(out.data, " 3: a\n 3: \n 3: bc\n10: d\n");
}

TEST(only_patterns_that_name_a_task_or_node_are_opened_on_the_nodes)
{
    AUTO_ARENA struct arena arena = {0};
    static const char *const on_nodes[] = {"%t", "a%3n", "%j/%N.out", "%%%t"};
    static const char *const not_on_nodes[] = {"all", "none", "1", "2", "%J", "%%t", "\\%t", "t%"};
    for (size_t i = 0; i < COUNT_OF(on_nodes); i++)
        assert_true(redirect_is_on_nodes(session_parse_redirect(on_nodes[i], 2, &arena)));
    for (size_t i = 0; i < COUNT_OF(not_on_nodes); i++)
        assert_false(redirect_is_on_nodes(session_parse_redirect(not_on_nodes[i], 2, &arena)));
    assert_int_equal(session_parse_redirect("1", 2, &arena)->kind,
                     REDIRECT_KIND__REDIRECT_ONE_TASK);
    assert_int_equal(session_parse_redirect("2", 2, &arena)->kind, REDIRECT_KIND__REDIRECT_FILE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_thousand_nodes_each_have_one_parent_and_few_children),
        cmocka_unit_test(labels_are_aligned_and_never_share_a_line),
        cmocka_unit_test(only_patterns_that_name_a_task_or_node_are_opened_on_the_nodes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
