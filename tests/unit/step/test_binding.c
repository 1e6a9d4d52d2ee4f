#include "unit.h"

#include <ftw.h>
#include <stdio.h>

#include "base/io.h"
#include "step/binding.h"

/* Two sockets of two cores. CPUs N and N + 4 are one core's threads, and each core is a domain. */
static char topology[] = "/tmp/drover-topology.XXXXXX";
static const uint32_t all_cpus[] = {0, 4, 1, 5, 2, 6, 3, 7};

static void put(char *name, const char *text)
{
    AUTO_FREE char *path = xasprintf("%s/%s", topology, name);
    free(name);
    AUTO_CLOSE int fd = -1;
    assert_succeeds(io_open_output(path, true, true, &fd, &err));
    dprintf(fd, "%s\n", text);
}

static int make_topology(UNUSED void **state)
{
    assert_non_null(mkdtemp(topology));
    for (int cpu = 0; cpu < 8; cpu++) {
        int core = cpu % 4;
        AUTO_FREE char *threads = xasprintf("%d,%d", core, core + 4);
        put(xasprintf("cpu/cpu%d/topology/thread_siblings_list", cpu), threads);
        put(xasprintf("cpu/cpu%d/topology/core_siblings_list", cpu),
            core < 2 ? "0-1,4-5" : "2-3,6-7");
        put(xasprintf("cpu/cpu%d/node%d/cpulist", cpu, core), threads);
        put(xasprintf("node/node%d/cpulist", core), threads);
    }
    return 0;
}

static int remove_entry(const char *path, UNUSED const struct stat *status, UNUSED int kind,
                        UNUSED struct FTW *walk)
{
    return remove(path);
}

static int remove_topology(UNUSED void **state)
{
    return nftw(topology, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static void expect(CpuBinding *binding, size_t cpus, size_t tasks, size_t each, const char *masks)
{
    struct binding_facts facts = {topology, all_cpus, cpus, tasks, each};
    AUTO_BUF struct buf seen = {0};
    for (size_t local = 0; local < tasks; local++) {
        AUTO_FREE struct bitmap *chosen = bitmap_new(BINDING_MOST_CPUS);
        assert_succeeds(binding_choose_cpus(&facts, binding, local, chosen, &err));
        buf_add_text(&seen, local ? " " : "");
        binding_format_mask(&seen, chosen);
    }
    assert_string_equal(seen.data, masks);
}

#define BIND(kind, ...) \
    (&(CpuBinding){PROTOBUF_C_MESSAGE_INIT(&cpu_binding__descriptor), \
                   CPU_BINDING_KIND__BIND_##kind, __VA_ARGS__})
#define SET(...) \
    (&(NumberSet){PROTOBUF_C_MESSAGE_INIT(&number_set__descriptor), \
                  COUNT_OF(((uint32_t[]){__VA_ARGS__})), (uint32_t[]){__VA_ARGS__}})

TEST(by_default_tasks_are_bound_only_if_they_use_up_the_cpus)
{
    expect(NULL, 4, 2, 2, "0x11 0x22");
    expect(NULL, 4, 2, 1, "0x33 0x33");
    expect(NULL, 2, 3, 1, "0x11 0x11 0x11");
    expect(BIND(NONE), 4, 2, 2, "0x33 0x33");
}

TEST(tasks_spread_over_cores_and_sockets_within_the_step)
{
    expect(BIND(THREADS), 8, 3, 1, "0x1 0x10 0x2");
    expect(BIND(RANK), 2, 3, 1, "0x1 0x10 0x1");
    expect(BIND(CORES), 8, 4, 1, "0x11 0x22 0x44 0x88");
    expect(BIND(CORES), 8, 2, 3, "0x33 0xcc");
    expect(BIND(SOCKETS), 8, 4, 1, "0x33 0x33 0xcc 0xcc");
    expect(BIND(SOCKETS), 5, 5, 1, "0x33 0x33 0x33 0x33 0x4");
    expect(BIND(DOMAINS), 8, 2, 1, "0x11 0x44");
    expect(BIND(RANK_DOMAIN), 4, 3, 1, "0x11 0x22 0x11");
}

TEST(lists_are_dealt_in_turn_and_must_touch_the_step)
{
    NumberSet *sets[] = {SET(1), SET(0, 3)};
    expect(BIND(LISTED_CPUS, 2, sets), 8, 3, 1, "0x2 0x9 0x2");
    expect(BIND(LISTED_DOMAINS, 2, sets), 8, 2, 1, "0x22 0x99");
    struct binding_facts facts = {topology, all_cpus, 2, 1, 1};
    AUTO_FREE struct bitmap *chosen = bitmap_new(BINDING_MOST_CPUS);
    assert_fails(binding_choose_cpus(&facts, BIND(LISTED_CPUS, 2, sets), 0, chosen, &err),
                 ERR_INVALID, "the step's CPUs here are 0x11");
}

static gpu_set gpus_for(const struct gpu_facts *facts, GpuBinding *binding, GpuBindingKind kind,
                        size_t local)
{
    gpu_set chosen = 0;
    binding->kind = kind;
    assert_succeeds(binding_choose_gpus(facts, binding, local, &chosen, &err));
    return chosen;
}

TEST(gpus_are_counted_among_the_steps_own)
{
    Gpu far = GPU__INIT;
    Gpu near = GPU__INIT;
    near.near_cpus = (uint32_t[]){5};
    near.n_near_cpus = 1;
    AUTO_FREE struct bitmap *cpus = bitmap_new(BINDING_MOST_CPUS);
    bitmap_set(cpus, 5, true);
    struct gpu_facts facts = {0x36, (Gpu *[]){&near, &far, &near, &far, &far, &far}, 6, cpus};
    GpuBinding binding = GPU_BINDING__INIT;
    binding.count = 2;
    binding.sets = (NumberSet *[]){SET(3, 0), SET(4)};
    binding.n_sets = 2;
    assert_int_equal(gpus_for(&facts, &binding, GPU_BINDING_KIND__GPUS_SHARED, 1), 0x36);
    assert_int_equal(gpus_for(&facts, &binding, GPU_BINDING_KIND__GPUS_PER_TASK, 1), 0x30);
    assert_int_equal(gpus_for(&facts, &binding, GPU_BINDING_KIND__GPUS_SINGLE, 3), 0x4);
    assert_int_equal(gpus_for(&facts, &binding, GPU_BINDING_KIND__GPUS_CLOSEST, 0), 0x4);
    assert_int_equal(gpus_for(&facts, &binding, GPU_BINDING_KIND__GPUS_LISTED, 0), 0x22);
    gpu_set chosen = 0;
    assert_fails(binding_choose_gpus(&facts, &binding, 1, &chosen, &err), ERR_INVALID,
                 "GPU 4: the step has 4");
}

static void expect_domains(MemoryBindingKind kind, size_t local, const char *mask)
{
    MemoryBinding binding = MEMORY_BINDING__INIT;
    NumberSet *sets[] = {SET(1), SET(0, 3)};
    binding.kind = kind;
    binding.sets = sets;
    binding.n_sets = kind == MEMORY_BINDING_KIND__MEMORY_LISTED ? COUNT_OF(sets) : 0;
    AUTO_FREE struct bitmap *chosen = bitmap_new(BINDING_MOST_CPUS);
    binding_choose_memory(&(struct binding_facts){topology, all_cpus + 2, 3}, &binding, local,
                          chosen);
    AUTO_BUF struct buf seen = {0};
    binding_format_mask(&seen, chosen);
    assert_string_equal(seen.data, mask);
}

TEST(memory_is_bound_by_cpus_rank_or_list)
{
    expect_domains(MEMORY_BINDING_KIND__MEMORY_UNBOUND, 0, "0x0");
    expect_domains(MEMORY_BINDING_KIND__MEMORY_LOCAL, 0, "0x6");
    expect_domains(MEMORY_BINDING_KIND__MEMORY_BY_RANK, 7, "0x8");
    expect_domains(MEMORY_BINDING_KIND__MEMORY_LISTED, 3, "0x9");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(by_default_tasks_are_bound_only_if_they_use_up_the_cpus),
        cmocka_unit_test(tasks_spread_over_cores_and_sockets_within_the_step),
        cmocka_unit_test(lists_are_dealt_in_turn_and_must_touch_the_step),
        cmocka_unit_test(memory_is_bound_by_cpus_rank_or_list),
        cmocka_unit_test(gpus_are_counted_among_the_steps_own),
    };
    return cmocka_run_group_tests(tests, make_topology, remove_topology);
}
