#include "unit.h"

#include "base/arena.h"
#include "base/bitmap.h"

TEST(an_arena_array_keeps_its_items)
{
    AUTO_ARENA struct arena arena = {0};
    size_t *items = NULL;
    size_t count = 0;
    for (size_t i = 0; i < 5000; i++) {
        assert_string_equal(arena_strndup(&arena, "abc", 2), "ab");
        ARENA_PUSH(&arena, items, count, i);
    }
    for (size_t i = 0; i < 5000; i++)
        assert_int_equal(items[i], i);
}

TEST(bitmaps_cross_word_boundaries)
{
    AUTO_FREE struct bitmap *map = bitmap_new(128);
    bitmap_set(map, 63, true);
    AUTO_FREE struct bitmap *copy = bitmap_copy(map);
    bitmap_set(map, 127, true);
    assert_int_equal(bitmap_next(map, 64), 127);
    assert_int_equal(bitmap_next(map, 128), BITMAP_END);
    bitmap_remove(map, copy);
    assert_int_equal(bitmap_count(map), 1);
    bitmap_keep(map, copy);
    assert_true(bitmap_is_empty(map));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_arena_array_keeps_its_items),
        cmocka_unit_test(bitmaps_cross_word_boundaries),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
