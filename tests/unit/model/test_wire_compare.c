#include "unit.h"

#include "model/call.pb-c.h"
#include "model/wire.h"

static JobRequest *sample(struct arena *arena)
{
    JobRequest *request = wire_new(arena, &job_request__descriptor);
    request->name = "name";
    request->resources = wire_new(arena, &resources__descriptor);
    ARENA_PUSH(arena, request->resources->partitions, request->resources->n_partitions, "main");
    ARENA_PUSH(arena, request->resources->chunks, request->resources->n_chunks,
               wire_new(arena, &chunk__descriptor));
    return request;
}

TEST(a_message_equals_its_copy)
{
    AUTO_ARENA struct arena arena = {0};
    JobRequest *request = sample(&arena);
    request->comment = NULL;
    const JobRequest *copy = wire_copy(&arena, request);
    assert_int_equal(wire_compare(request, copy), 0);
    assert_int_equal(wire_hash(request), wire_hash(copy));
}

TEST(any_difference_orders_two_messages)
{
    AUTO_ARENA struct arena arena = {0};
    JobRequest *all[8];
    for (size_t i = 0; i < COUNT_OF(all); i++)
        all[i] = sample(&arena);
    all[1]->name = "namf";
    all[2]->name = "";
    all[2]->comment = "name";
    all[3]->time_limit_s = INT64_C(1) << 40;
    all[4]->resources->chunks[0]->tasks = 1;
    all[5]->resources->n_partitions = 0;
    all[6]->batch = wire_new(&arena, &batch__descriptor);
    all[7]->no_requeue = 1;
    for (size_t a = 0; a < COUNT_OF(all); a++) {
        for (size_t b = 0; b < a; b++) {
            int order = wire_compare(all[a], all[b]);
            assert_int_not_equal(order, 0);
            assert_int_equal(order<0, wire_compare(all[b], all[a])> 0);
            assert_int_not_equal(wire_hash(all[a]), wire_hash(all[b]));
        }
    }
}

TEST(types_and_the_cases_of_a_oneof_differ)
{
    Empty empty = EMPTY__INIT;
    Heartbeat heartbeat = HEARTBEAT__INIT;
    assert_int_not_equal(wire_compare(&empty, &heartbeat), 0);
    Call ping = CALL__INIT;
    ping.body_case = CALL__BODY_PING;
    ping.ping = &empty;
    Call reload = ping;
    reload.body_case = CALL__BODY_RELOAD;
    assert_int_not_equal(wire_compare(&ping, &reload), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_message_equals_its_copy),
        cmocka_unit_test(any_difference_orders_two_messages),
        cmocka_unit_test(types_and_the_cases_of_a_oneof_differ),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
