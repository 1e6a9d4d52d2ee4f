#include "api/resources/listing.h"
#include "unit.h"

enum {
    ROWS = 25,
    PAGE = 10,
    NOW_MS = 1000000,
};

static int makings;
static int descriptions;

static json_t *describe(UNUSED const void *source, size_t index)
{
    descriptions++;
    return json_integer((json_int_t)index);
}

static enum err_code make(UNUSED const struct api_request *request, struct listing *listing,
                          UNUSED struct err *err)
{
    makings++;
    listing->rows = (struct listing_rows){NULL, ROWS, describe};
    return ERR_NONE;
}

/* The page after `before`, which may be NULL. */
static json_t *ask(const char *filter, const json_t *before, int64_t now_ms)
{
    json_auto_t *parameters = json_pack("{ss si sO*}", "filter", filter, "limit", PAGE, "cursor",
                                        json_object_get(before, "next"));
    struct api_request request = {"list", .parameters = parameters};
    json_t *page = NULL;
    assert_succeeds(listing_page(&request, make, now_ms, &page, &err));
    return page;
}

static json_int_t first_of(const json_t *page)
{
    return json_integer_value(json_array_get(json_object_get(page, "items"), 0));
}

TEST(walking_lists_makes_each_once)
{
    makings = 0;
    json_auto_t *first = ask("a", NULL, NOW_MS);
    json_auto_t *other = ask("b", NULL, NOW_MS);
    json_auto_t *second = ask("a", first, NOW_MS + LISTING_KEPT_MS);
    json_auto_t *others_second = ask("b", other, NOW_MS + LISTING_KEPT_MS);
    json_auto_t *last = ask("a", second, NOW_MS + 2 * LISTING_KEPT_MS);
    assert_int_equal(makings, 2);
    assert_int_equal(first_of(others_second), PAGE);
    assert_int_equal(first_of(last), 2 * PAGE);
    assert_int_equal(json_array_size(json_object_get(last, "items")), ROWS - 2 * PAGE);
    assert_true(json_is_null(json_object_get(last, "next")));
}

TEST(a_repeated_late_or_foreign_cursor_gets_a_fresh_list)
{
    makings = 0;
    json_auto_t *first = ask("a", NULL, NOW_MS);
    json_auto_t *foreign = ask("b", first, NOW_MS);
    assert_int_equal(makings, 2);
    json_auto_t *second = ask("a", first, NOW_MS);
    json_auto_t *again = ask("a", first, NOW_MS);
    assert_int_equal(makings, 3);
    json_auto_t *late = ask("a", again, NOW_MS + LISTING_KEPT_MS + 1);
    assert_int_equal(makings, 4);
    assert_int_equal(first_of(foreign), PAGE);
    assert_int_equal(first_of(second), first_of(again));
    assert_int_equal(first_of(late), 2 * PAGE);
}

TEST(only_the_rows_of_a_page_are_described)
{
    descriptions = 0;
    json_auto_t *first = ask("a", NULL, NOW_MS);
    assert_int_equal(descriptions, PAGE);
    assert_int_equal(json_integer_value(json_object_get(first, "total")), ROWS);
}

static enum err_code take_text(const struct api_request *request, struct listing *listing,
                               struct err *err)
{
    return listing_take_json(listing, api_text(request, "text"), err);
}

/* NULL if the text is refused. */
static json_t *page_of_text(const char *text)
{
    json_auto_t *parameters = json_pack("{ss si}", "text", text, "limit", PAGE);
    struct api_request request = {"list", .parameters = parameters};
    json_t *page = NULL;
    struct err err;
    return listing_page(&request, take_text, NOW_MS, &page, &err) ? NULL : page;
}

TEST(json_is_split_into_its_rows_whatever_their_texts_hold)
{
    static const char *const sound[] = {
        "[]\n",
        "[\n  {\"a\":\"}\\\"{,]\"},\n  {\"b\":\"\\\\\",\"c\":[{},{\"d\":{}}]},\n  {}\n]\n",
    };
    for (size_t i = 0; i < COUNT_OF(sound); i++) {
        json_auto_t *page = page_of_text(sound[i]);
        json_auto_t *whole = json_loads(sound[i], 0, NULL);
        assert_true(json_equal(json_object_get(page, "items"), whole));
    }
    static const char *const malformed[] = {"", "{}", "[", "[{}", "[{\"a\\", "[1]", "[{a}]"};
    for (size_t i = 0; i < COUNT_OF(malformed); i++)
        assert_null(page_of_text(malformed[i]));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(walking_lists_makes_each_once),
        cmocka_unit_test(a_repeated_late_or_foreign_cursor_gets_a_fresh_list),
        cmocka_unit_test(only_the_rows_of_a_page_are_described),
        cmocka_unit_test(json_is_split_into_its_rows_whatever_their_texts_hold),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
