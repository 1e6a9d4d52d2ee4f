#include "dialect/slurm/placing.h"

#include "dialect/slurm/command_options.h"
#include "unit.h"

static const char *sets_of(NumberSet *const *sets, size_t count, struct arena *arena)
{
    const char *text = "";
    for (size_t i = 0; i < count; i++)
        for (size_t n = 0; n < sets[i]->n_members; n++)
            text = arena_printf(arena, "%s%c%u", text, n ? ',' : ' ', sets[i]->members[n]);
    return text;
}

TEST(distributions)
{
    struct slurm_distribution read;
    struct err err;
    assert_int_equal(slurm_parse_distribution("Plane=4", &read, &err), ERR_NONE);
    assert_true(read.over_nodes == DISTRIBUTION__PLANE && read.plane_size == 4);
    assert_int_equal(slurm_parse_distribution("cyclic:block", &read, &err), ERR_NONE);
    assert_true(read.over_nodes == DISTRIBUTION__CYCLIC && !read.has_finer_parts);
    assert_int_equal(slurm_parse_distribution("*:cyclic,Pack", &read, &err), ERR_NONE);
    assert_true(read.over_nodes == DISTRIBUTION__BLOCK && read.has_finer_parts);
    const char *const bad[] = {"em=4G", "plane=0", "block=2", "block:round"};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_int_not_equal(slurm_parse_distribution(bad[i], &read, &err), ERR_NONE);
}

TEST(cpu_bindings)
{
    AUTO_ARENA struct arena arena = {0};
    CpuBinding *read = NULL;
    struct err err;
    assert_int_equal(slurm_parse_cpu_binding("q", &arena, &read, &err), ERR_NONE);
    assert_true(read->kind == CPU_BINDING_KIND__BIND_DEFAULT && !read->verbose);
    assert_int_equal(slurm_parse_cpu_binding("map_cpu:010,0x10*2,v", &arena, &read, &err),
                     ERR_NONE);
    assert_true(read->kind == CPU_BINDING_KIND__BIND_LISTED_CPUS && read->verbose);
    assert_string_equal(sets_of(read->sets, read->n_sets, &arena), " 10 16 16");
    assert_int_equal(slurm_parse_cpu_binding("mask_cpu=0x3,c0000000000000000", &arena, &read, &err),
                     ERR_NONE);
    assert_string_equal(sets_of(read->sets, read->n_sets, &arena), " 0,1 66,67");
    const char *const bad[] = {"map_cpu",      "map_cpu:",   "map_cpu:-1",
                               "map_cpu:9999", "mask_cpu:0", "mask_cpu:g",
                               "cores:2",      "cores,1",    "map_cpu:1*99999999"};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_int_not_equal(slurm_parse_cpu_binding(bad[i], &arena, &read, &err), ERR_NONE);
}

TEST(gpu_bindings)
{
    AUTO_ARENA struct arena arena = {0};
    GpuBinding *read = NULL;
    struct err err;
    assert_int_equal(slurm_parse_gpu_binding("verbose,single:2", &arena, &read, &err), ERR_NONE);
    assert_true(read->kind == GPU_BINDING_KIND__GPUS_SINGLE && read->count == 2 && read->verbose);
    assert_int_not_equal(slurm_parse_gpu_binding("per_task:0", &arena, &read, &err), ERR_NONE);
}

TEST(no_command_has_a_name_or_a_letter_twice)
{
    AUTO_ARENA struct arena arena = {0};
    for (enum slurm_command command = SLURM_SBATCH; command <= SLURM_SALLOC; command++) {
        struct option_table table = slurm_command_table(command, &(struct option_table){0}, &arena);
        for (const struct option_spec *a = table.options; a < table.options + table.count; a++) {
            if (command != SLURM_SBATCH && a->environment)
                assert_null(strstr(a->environment, "SBATCH"));
            for (const struct option_spec *b = table.options; a->help && b < a; b++) {
                assert_string_not_equal(a->name, b->name);
                assert_true(!a->letter || a->letter != b->letter);
            }
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(distributions),
        cmocka_unit_test(cpu_bindings),
        cmocka_unit_test(gpu_bindings),
        cmocka_unit_test(no_command_has_a_name_or_a_letter_twice),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
