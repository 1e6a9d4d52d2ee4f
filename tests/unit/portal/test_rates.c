#include "portal/rates.h"

#include <stdio.h>

#include "unit.h"

static int count_taken(struct rates *rates, const char *name, int64_t now_ms)
{
    int count = 0;
    while (rates_take(rates, name, now_ms))
        count++;
    return count;
}

TEST(a_bucket_holds_ten_seconds_and_refills_at_its_rate)
{
    struct rates *rates = rates_new(4000);
    assert_int_equal(count_taken(rates, "a", 1000), 40000);
    assert_int_equal(count_taken(rates, "a", 1001), 4);
    assert_int_equal(count_taken(rates, "b", 1001), 40000);
    assert_int_equal(count_taken(rates, "a", 3600000), 40000);
    rates_free(rates);
}

TEST(a_crowd_shares_a_bucket_until_it_is_forgotten)
{
    struct rates *rates = rates_new(1);
    int taken = 0;
    for (int i = 0; i < 100100; i++) {
        char name[16];
        snprintf(name, sizeof name, "%d", i);
        taken += rates_take(rates, name, 1000);
    }
    assert_int_equal(taken, 100010);
    assert_int_equal(count_taken(rates, "7", 1000), 9);
    assert_int_equal(count_taken(rates, "new", 60000), 10);
    assert_int_equal(count_taken(rates, "newer", 60000), 10);
    rates_free(rates);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_bucket_holds_ten_seconds_and_refills_at_its_rate),
        cmocka_unit_test(a_crowd_shares_a_bucket_until_it_is_forgotten),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
