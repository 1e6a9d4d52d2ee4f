/* What each stream is sent of one bulletin. */
#include <jansson.h>

#include "model/wire.h"
#include "portal/edition.h"
#include "unit.h"

/* Job N belongs to uid N / 10. Those from 20 to 29 are an array. */
static struct edition *edition_of(size_t count)
{
    AUTO_ARENA struct arena arena = {0};
    Bulletin bulletin = BULLETIN__INIT;
    for (size_t id = 1; id <= count; id++) {
        JobChange *job = wire_new(&arena, &job_change__descriptor);
        job->id = id;
        job->uid = (uint32_t)id / 10;
        job->array_id = job->uid == 2 ? 20 : 0;
        job->name = "two\n\nevent: lines \xff";
        ARENA_PUSH(&arena, bulletin.jobs, bulletin.n_jobs, job);
    }
    return edition_new(&bulletin);
}

static void assert_told(struct edition *edition, struct interest interest, size_t items,
                        json_int_t first_id, json_int_t total)
{
    static const char start[] = "event: jobs\ndata: ";
    AUTO_BUF struct buf text = {0};
    interest.jobs = true;
    edition_add(edition, &interest, &text);
    if (total == 0) {
        assert_int_equal(text.len, 0);
        return;
    }
    assert_string_equal(strchr(text.data + strlen(start), '\n'), "\n\n");
    json_auto_t *data = json_loads(text.data + strlen(start), 0, NULL);
    const json_t *list = json_object_get(data, "items");
    assert_int_equal(json_array_size(list), items);
    assert_int_equal(json_integer_value(json_object_get(json_array_get(list, 0), "id")), first_id);
    assert_int_equal(json_integer_value(json_object_get(data, "total")), total);
}

TEST(a_stream_gets_what_it_asked_for)
{
    struct edition *edition = edition_of(35);
    assert_told(edition, (struct interest){.uid = 1}, 35, 1, 35);
    assert_told(edition, (struct interest){.uid = 1, .only_own = true}, 10, 10, 10);
    assert_told(edition, (struct interest){.uid = 9, .only_own = true}, 0, 0, 0);
    assert_told(edition, (struct interest){.job_id = 20}, 10, 20, 10);
    assert_told(edition, (struct interest){.job_id = 23}, 1, 23, 1);
    assert_told(edition, (struct interest){.job_id = 23, .only_own = true}, 0, 0, 0);
    edition_free(edition);
}

TEST(of_too_many_it_gets_its_own_and_their_number)
{
    struct edition *edition = edition_of(3000);
    assert_told(edition, (struct interest){.uid = 250}, 10, 2500, 3000);
    assert_told(edition, (struct interest){.uid = 999}, 0, 0, 3000);
    assert_told(edition, (struct interest){.job_id = 2999}, 1, 2999, 1);
    edition_free(edition);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_stream_gets_what_it_asked_for),
        cmocka_unit_test(of_too_many_it_gets_its_own_and_their_number),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
