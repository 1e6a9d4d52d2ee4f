#include <stdio.h>

#include "portal/strikes.h"
#include "unit.h"

TEST(ten_wrong_passwords_bring_a_wait_for_that_user_from_that_address)
{
    struct strikes *strikes = strikes_new();
    for (int i = 0; i < 10; i++)
        assert_int_equal(strikes_add(strikes, "ana", "2001:db8::1", 0), 0);
    assert_int_equal(strikes_add(strikes, "ana", "2001:db8::1", 0), 60000);
    assert_int_equal(strikes_add(strikes, "ANA", "2001:db8::2", 59000), 1000);
    assert_int_equal(strikes_add(strikes, "ana", "192.0.2.1", 59000), 0);
    assert_int_equal(strikes_add(strikes, "bob", "2001:db8::1", 59000), 0);
    assert_int_equal(strikes_add(strikes, "ana", "2001:db8::1", 60000), 0);
    assert_int_equal(strikes_add(strikes, "ana", "2001:db8::1", 60000), 60000);
    strikes_free(strikes);
}

TEST(right_passwords_count_for_nothing)
{
    struct strikes *strikes = strikes_new();
    for (int i = 0; i < 1000; i++) {
        assert_int_equal(strikes_add(strikes, "ana", "192.0.2.1", 0), 0);
        strikes_take_back(strikes, "ana", "192.0.2.1");
    }
    strikes_free(strikes);
}

TEST(neither_many_users_nor_many_addresses_get_round_it)
{
    struct strikes *strikes = strikes_new();
    for (int i = 0; i < 2000; i++) {
        char text[32];
        snprintf(text, sizeof text, "2001:db8:%d::1", i);
        assert_int_equal(strikes_add(strikes, "ana", text, 0) > 0, i >= 100);
        assert_int_equal(strikes_add(strikes, text, "192.0.2.1", 0) > 0, i >= 100);
        assert_int_equal(strikes_add(strikes, text, text, 0), 0);
    }
    strikes_free(strikes);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ten_wrong_passwords_bring_a_wait_for_that_user_from_that_address),
        cmocka_unit_test(right_passwords_count_for_nothing),
        cmocka_unit_test(neither_many_users_nor_many_addresses_get_round_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
