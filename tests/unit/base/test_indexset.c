#include "unit.h"

#include "base/indexset.h"
#include <stdlib.h>

enum {
    SPAN = 120
};

static void fill(unsigned *seed, struct indexset *set, bool *plain)
{
    AUTO_BUF struct buf text = {0};
    for (int runs = 1 + rand_r(seed) % 4; runs > 0; runs--) {
        int first = rand_r(seed) % SPAN;
        int last = rand_r(seed) % 3 ? first + rand_r(seed) % (SPAN - first) : first;
        int step = 1 + rand_r(seed) % 5;
        buf_printf(&text, "%d-%d:%d%s", first, last, step, runs > 1 ? "," : "");
        for (int i = first; i <= last; i += step)
            plain[i] = true;
    }
    assert_succeeds(indexset_parse(set, text.data, &err));
}

TEST(sets_agree_with_a_plain_array)
{
    for (unsigned round = 0, seed = 1; round < 3000; round++) {
        bool in_set[SPAN] = {0};
        bool in_wanted[SPAN] = {0};
        AUTO_INDEXSET struct indexset set = {0};
        AUTO_INDEXSET struct indexset wanted = {0};
        AUTO_INDEXSET struct indexset taken = {0};
        AUTO_INDEXSET struct indexset reread = {0};
        AUTO_BUF struct buf text = {0};
        fill(&seed, &set, in_set);
        fill(&seed, &wanted, in_wanted);
        indexset_format(&text, &set);
        assert_succeeds(indexset_parse(&reread, text.data, &err));
        bool overlap = indexset_overlaps(&set, &wanted);
        indexset_take(&set, &wanted, &taken);
        size_t common = 0;
        for (uint32_t i = 0; i < SPAN; i++) {
            assert_int_equal(indexset_contains(&reread, i), in_set[i]);
            assert_int_equal(indexset_contains(&set, i), in_set[i] && !in_wanted[i]);
            assert_int_equal(indexset_contains(&taken, i), in_set[i] && in_wanted[i]);
            common += in_set[i] && in_wanted[i];
        }
        assert_int_equal(indexset_count(&taken), common);
        assert_int_equal(overlap, common > 0);
    }
}

TEST(bad_ranges_are_refused)
{
    struct indexset set = {0};
    assert_fails(indexset_parse(&set, "1,", &err), ERR_BAD_ARRAY, "form");
    assert_fails(indexset_parse(&set, "1-5:0", &err), ERR_BAD_ARRAY, "upwards");
    assert_fails(indexset_parse(&set, "4000001", &err), ERR_BAD_ARRAY, "largest");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sets_agree_with_a_plain_array),
        cmocka_unit_test(bad_ranges_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
