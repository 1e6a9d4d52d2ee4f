#include "asks.h"

#define SITE \
    "nodes: [{names: n1, cpus: 8, memory: 8G, tmp: 8G, features: [ib, westmere, amd], gpus: " \
    "{a100: 4}}]\n" \
    "partitions: [{name: main, nodes: all, default: true}, {name: other, nodes: all}]\n" \
    "licences: {matlab: 8}\n" \
    "resource_names: {m: memory, rmem: memory_per_cpu, all: memory_in_all, disk: tmp, g: gpus, " \
    "big: 'gpus_per_task:a100', model: gpu_type, net: feature, sixcore: 'feature:westmere', " \
    "seats: 'licence:matlab', wall: time, threads: cpus_per_task, alone: exclusive, " \
    "queue: partition, system: ignore}\n"

/* The request as it is kept. */
static const JobRequest *ask(struct rig *rig, const char *named)
{
    const Reply *reply = ask_submit(rig, (struct submission){.cpus = 2, .named = named});
    if (reply_code(reply))
        fail_msg("%s: %s", named, reply->failure->message);
    const JobList *jobs = rig_list(rig->core, NULL, &rig->arena);
    return jobs->jobs[jobs->n_jobs - 1]->request;
}

#define CHUNK(named) ask(rig, named)->resources->chunks[0]

RIG_TEST(of_two_amounts_of_memory_the_larger_holds)
{
    rig_crash(rig, SITE);
    const Chunk *chunk = CHUNK("m=300,rmem=200");
    assert_int_equal(chunk->memory_basis, MEMORY_BASIS__PER_CPU);
    assert_int_equal(chunk->memory_mib, 200);
    chunk = CHUNK("m=500,rmem=200");
    assert_int_equal(chunk->memory_basis, MEMORY_BASIS__PER_NODE);
    assert_int_equal(chunk->memory_mib, 500);
    assert_int_equal(ask(rig, "all=700,all=600")->resources->total_memory_mib, 700);
}

RIG_TEST(a_type_of_gpu_asks_for_one_unless_a_count_is_given)
{
    rig_crash(rig, SITE);
    assert_int_equal(CHUNK("model=a100")->gres[0]->count, 1);
    assert_int_equal(CHUNK("model=a100,g=3")->gres[0]->count, 3);
    assert_int_equal(CHUNK("g=0,model=a100")->n_gres, 0);
    const Gres *gres = CHUNK("big=2")->gres[0];
    assert_int_equal(gres->basis, GRES_BASIS__FOR_EACH_TASK);
    assert_string_equal(gres->type, "a100");
}

RIG_TEST(features_add_up_and_a_no_asks_for_nothing)
{
    rig_crash(rig, SITE);
    assert_string_equal(CHUNK("net=ib,sixcore")->constraint, "ib&westmere");
    assert_string_equal(CHUNK("net=ib|amd,amd=true")->constraint, "(ib|amd)&(amd)");
    assert_string_equal(CHUNK("sixcore=no")->constraint, "");
}

RIG_TEST(each_other_meaning_reaches_the_request)
{
    rig_crash(rig, SITE);
    const JobRequest *request = ask(rig, "seats=2,wall=120,threads=3,alone,queue=other,disk=50");
    const Resources *resources = request->resources;
    assert_string_equal(resources->licences[0]->name, "matlab");
    assert_int_equal(resources->licences[0]->count, 2);
    assert_int_equal(request->time_limit_s, 120);
    assert_int_equal(resources->chunks[0]->cpus_per_task, 3);
    assert_int_equal(resources->chunks[0]->tmp_mib, 50);
    assert_true(resources->exclusive);
    assert_string_equal(resources->partitions[0], "other");
    assert_int_equal(ask(rig, "matlab=3")->resources->licences[0]->count, 3);
    const Reply *reply = ask_submit(rig, (struct submission){.named = "system=x"});
    assert_contains(reply->submitted->notices[0], "system is ignored");
}

RIG_TEST(a_bad_name_or_value_is_refused_by_name)
{
    static const char *const rows[][2] = {
        {"rmen=1", "did you mean \"rmem\""},
        {"quaternions=1", "resource_names in the site file"},
        {"m=lots", "the resource m: 'lots' is not a size"},
        {"wall=soon", "'soon' is not a time"},
        {"g=-1", "the resource g"},
    };
    rig_crash(rig, SITE);
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        const Reply *reply = ask_submit(rig, (struct submission){.named = rows[i][0]});
        assert_int_not_equal(reply_code(reply), ERR_NONE);
        assert_contains(reply->failure->message, rows[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(of_two_amounts_of_memory_the_larger_holds),
        cmocka_unit_test(a_type_of_gpu_asks_for_one_unless_a_count_is_given),
        cmocka_unit_test(features_add_up_and_a_no_asks_for_nothing),
        cmocka_unit_test(each_other_meaning_reaches_the_request),
        cmocka_unit_test(a_bad_name_or_value_is_refused_by_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
