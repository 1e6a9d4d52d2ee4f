#include "base/macros.h"
#include "machine/allotted.h"
#include "model/wire.h"
#include "unit.h"

/* Of a machine with 8 CPUs, 100 GiB and four GPUs. */
static Hardware *narrow(struct arena *arena, char **entries)
{
    Hardware *found = wire_new(arena, &hardware__descriptor);
    found->cpus = found->cores_per_socket = 8;
    found->memory_mib = 102400;
    for (uint32_t i = 0; i < 4; i++) {
        Gpu *gpu = wire_new(arena, &gpu__descriptor);
        gpu->number = i;
        gpu->type = "a100";
        gpu->visible_name = arena_printf(arena, "GPU-%u", i);
        ARENA_PUSH(arena, found->gpus, found->n_gpus, gpu);
    }
    struct variables step = {arena};
    for (; *entries; entries++)
        variables_put(&step, *entries);
    assert_succeeds(allotted_narrow(found, &step, &err));
    return found;
}

#define NARROW(...) narrow(&arena, (char *[]){__VA_ARGS__, NULL})

TEST(only_the_allocations_cpus_and_memory_are_used)
{
    AUTO_ARENA struct arena arena = {0};
    const Hardware *part = NARROW("SLURM_CPUS_ON_NODE=3", "SLURM_MEM_PER_CPU=100");
    assert_int_equal(part->cpus, 3);
    assert_int_equal(part->cores_per_socket, 0);
    assert_int_equal(part->memory_mib, 300);
    assert_int_equal(NARROW("SLURM_CPUS_ON_NODE=8", "SLURM_MEM_PER_NODE=0")->memory_mib, 95 * 1024);
}

TEST(only_the_allocations_gpus_are_used)
{
    AUTO_ARENA struct arena arena = {0};
    assert_int_equal(NARROW("SLURM_CPUS_ON_NODE=1")->n_gpus, 0);
    assert_int_equal(NARROW("SLURM_CPUS_ON_NODE=1", "CUDA_VISIBLE_DEVICES=NoDevFiles")->n_gpus, 0);
    const Hardware *part =
        NARROW("SLURM_CPUS_ON_NODE=1", "CUDA_VISIBLE_DEVICES=1,GPU-3,7", "SLURM_MEM_PER_GPU=10");
    assert_int_equal(part->n_gpus, 3);
    assert_string_equal(part->gpus[0]->visible_name, "GPU-1");
    assert_int_equal(part->gpus[1]->number, 3);
    assert_string_equal(part->gpus[2]->type, "");
    assert_int_equal(part->memory_mib, 30);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_the_allocations_cpus_and_memory_are_used),
        cmocka_unit_test(only_the_allocations_gpus_are_used),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
