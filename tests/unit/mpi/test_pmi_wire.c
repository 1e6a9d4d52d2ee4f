#include "unit.h"

#include "mpi/pmi_wire.h"

TEST(a_line_is_taken_only_when_it_is_whole)
{
    AUTO_BUF struct buf input = {0};
    AUTO_BUF struct buf fields = {0};
    buf_add_text(&input, "cmd=put kvsname=w  key=k value=two words");
    assert_int_equal(pmi_take_message(&input, 1, &fields), PMI_PARTIAL);
    buf_add_text(&input, "\ncmd=barrier_in\n");
    assert_int_equal(pmi_take_message(&input, 1, &fields), PMI_READY);
    assert_string_equal(pmi_field(&fields, "key"), "k");
    assert_string_equal(pmi_field(&fields, "value"), "two words");
    assert_string_equal(pmi_field(&fields, "kvs"), "");
    assert_string_equal(input.data, "cmd=barrier_in\n");
}

TEST(a_counted_message_keeps_its_semicolons)
{
    AUTO_BUF struct buf wire = {0};
    AUTO_BUF struct buf fields = {0};
    pmi_add_message(&wire, 2, (const char *const[]){"cmd", "kvs-put", "value", "a;b=c", NULL});
    assert_string_equal(wire.data, "25    cmd=kvs-put;value=a;;b=c;");
    assert_int_equal(pmi_take_message(&wire, 2, &fields), PMI_READY);
    assert_string_equal(pmi_field(&fields, "value"), "a;b=c");
    assert_int_equal(wire.len, 0);
}

TEST(what_is_not_pmi_is_refused_early)
{
    static const char *const headers[] = {"hello!", "999999", "1 2   ", "      "};
    AUTO_BUF struct buf fields = {0};
    for (size_t i = 0; i < COUNT_OF(headers); i++) {
        AUTO_BUF struct buf input = {0};
        buf_add_text(&input, headers[i]);
        assert_int_equal(pmi_take_message(&input, 2, &fields), PMI_MALFORMED);
    }
    AUTO_BUF struct buf endless = {0};
    buf_add_repeated(&endless, 'x', PMI_LONGEST_MESSAGE + 1);
    assert_int_equal(pmi_take_message(&endless, 1, &fields), PMI_MALFORMED);
}

/* Each character of `layout` is the node of one rank. */
static void assert_mapping(const char *layout, const char *expected)
{
    enum {
        MOST = 16
    };
    uint32_t ranks[MOST][MOST];
    StepShare shares[MOST];
    StepShare *pointers[MOST];
    Step step = STEP__INIT;
    step.shares = pointers;
    for (size_t node = 0; node < MOST; node++) {
        step_share__init(&shares[node]);
        shares[node].ranks = ranks[node];
        pointers[node] = &shares[node];
    }
    for (uint32_t rank = 0; layout[rank]; rank++) {
        size_t node = (size_t)(layout[rank] - '0');
        ranks[node][shares[node].n_ranks++] = rank;
        step.n_shares = GREATER(step.n_shares, node + 1);
    }
    AUTO_BUF struct buf mapping = {0};
    assert_true(pmi_format_mapping(&mapping, &step, strlen(layout)));
    assert_string_equal(mapping.data, expected);
}

TEST(the_mapping_says_which_ranks_share_a_node)
{
    assert_mapping("000", "(vector,(0,1,3))");
    assert_mapping("001122", "(vector,(0,3,2))");
    assert_mapping("00012", "(vector,(0,1,3),(1,2,1))");
    assert_mapping("01201201", "(vector,(0,3,1))");
    assert_mapping("01011", "(vector,(0,2,1),(0,1,1),(1,1,2))");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_line_is_taken_only_when_it_is_whole),
        cmocka_unit_test(a_counted_message_keeps_its_semicolons),
        cmocka_unit_test(what_is_not_pmi_is_refused_early),
        cmocka_unit_test(the_mapping_says_which_ranks_share_a_node),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
