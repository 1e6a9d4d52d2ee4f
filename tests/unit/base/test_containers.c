#include "unit.h"

#include "base/arena.h"
#include "base/bitmap.h"
#include "base/strlist.h"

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

TEST(a_sorted_list_has_each_string_once_and_still_ends_in_null)
{
    AUTO_STRLIST struct strlist list = {0};
    strlist_sort_unique(&list);
    strlist_split(&list, "c a c b a c", " ");
    strlist_sort_unique(&list);
    AUTO_BUF struct buf joined = {0};
    strings_join(&joined, list.items, list.count, " ");
    assert_string_equal(joined.data, "a b c");
    assert_null(list.items[list.count]);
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

/* Each knows the span of its members, so they are checked against plain arrays. */
TEST(bitmaps_agree_with_arrays_whatever_their_spans)
{
    enum {
        SIZE = 300
    };
    struct bitmap *maps[2] = {bitmap_new(SIZE), bitmap_new(SIZE)};
    bool plain[2][SIZE] = {0};
    unsigned seed = 1;
    for (int step = 0; step < 3000; step++) {
        int own = rand_r(&seed) % 2;
        int call = rand_r(&seed) % 9;
        size_t from = (size_t)rand_r(&seed) % SIZE;
        size_t until = from + (size_t)rand_r(&seed) % (SIZE + 1 - from);
        void (*const pairwise[])(struct bitmap *, const struct bitmap *) = {
            bitmap_assign, bitmap_add, bitmap_keep, bitmap_remove};
        if (call < 4)
            pairwise[call](maps[own], maps[!own]);
        else if (call == 4)
            bitmap_add_between(maps[own], maps[!own], from, until);
        else
            bitmap_set(maps[own], from, call > 5);
        size_t common = 0;
        size_t next = BITMAP_END;
        for (size_t bit = SIZE; bit-- > 0;) {
            bool a = plain[own][bit];
            bool b = plain[!own][bit];
            bool results[] = {b, a || b, a && b, a && !b, a || (b && bit >= from && bit < until)};
            plain[own][bit] = call < 5 ? results[call] : bit == from ? call > 5 : a;
            common += plain[own][bit] && b;
            next = plain[own][bit] ? bit : next;
            assert_int_equal(bitmap_next(maps[own], bit), next);
        }
        bool same = memcmp(plain[0], plain[1], SIZE) == 0;
        assert_int_equal(bitmap_count_common(maps[0], maps[1], maps[1]), common);
        assert_int_equal(bitmap_overlaps(maps[0], maps[1]), common > 0);
        assert_int_equal(bitmap_equals(maps[0], maps[1]), same);
        assert_int_equal(bitmap_hash(maps[0]) == bitmap_hash(maps[1]), same);
    }
    free(maps[0]);
    free(maps[1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_arena_array_keeps_its_items),
        cmocka_unit_test(a_sorted_list_has_each_string_once_and_still_ends_in_null),
        cmocka_unit_test(bitmaps_cross_word_boundaries),
        cmocka_unit_test(bitmaps_agree_with_arrays_whatever_their_spans),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
