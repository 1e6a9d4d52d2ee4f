#include "agent/bookings.h"
#include "agent/cpu_pick.h"
#include "model/attempt.h"
#include "sample_launch.h"
#include "unit.h"

/* Four NUMA nodes of four cores. As on real hosts, core N has the threads N and N + 16. */
#define HOST "pack:2 numa:2 core:4 pu:2(indexes=2*16:1*2)"

static hwloc_topology_t topology;
static struct arena arena;
static struct bookings *bookings;

static int set_up(UNUSED void **state)
{
    if (hwloc_topology_init(&topology) || hwloc_topology_set_synthetic(topology, HOST) ||
        hwloc_topology_load(topology))
        return -1;
    bookings = bookings_new(topology);
    return 0;
}

static int tear_down(UNUSED void **state)
{
    bookings_free(bookings);
    hwloc_topology_destroy(topology);
    arena_free(&arena);
    return 0;
}

static const char *listed(const Confinement *confinement)
{
    const char *text = "";
    for (size_t i = 0; i < confinement->n_cpus; i++)
        text = arena_printf(&arena, "%s%s%u", text, i ? "," : "", confinement->cpus[i]);
    return text;
}

static const char *picked(const char *free_cpus, struct cpu_wish wish)
{
    AUTO_CPU_SET hwloc_bitmap_t from = hwloc_bitmap_alloc();
    AUTO_CPU_SET hwloc_bitmap_t held = hwloc_bitmap_alloc();
    hwloc_bitmap_list_sscanf(from, free_cpus);
    if (!cpu_pick(topology, &wish, from, held))
        return "none";
    assert_int_equal(hwloc_bitmap_weight(held), wish.count);
    assert_false(hwloc_bitmap_intersects(held, from));
    Confinement confinement = CONFINEMENT__INIT;
    cpu_pick_list(topology, held, wish.one_thread_per_core, &arena, &confinement);
    return listed(&confinement);
}

TEST(cores_are_taken_whole_and_split_ones_are_filled)
{
    assert_string_equal(picked("0-31", (struct cpu_wish){4}), "0,16,1,17");
    assert_string_equal(picked("1-31", (struct cpu_wish){2}), "1,17");
    assert_string_equal(picked("0-1,3-31", (struct cpu_wish){1}), "18");
    assert_string_equal(picked("0-1,3-31", (struct cpu_wish){3}), "0,16,18");
    assert_string_equal(picked("0-2", (struct cpu_wish){4}), "none");
}

TEST(the_fewest_numa_nodes_are_used)
{
    assert_string_equal(picked("3-15,19-31", (struct cpu_wish){4}), "4,20,5,21");
    assert_string_equal(picked("0-7,14-23,30-31", (struct cpu_wish){4}), "14,30,15,31");
    assert_string_equal(picked("2-7,15,18-23,31", (struct cpu_wish){10}),
                        "4,20,5,21,6,22,7,23,15,31");
}

TEST(tasks_are_spread_over_the_sockets_that_are_asked_for)
{
    assert_string_equal(picked("0-31", (struct cpu_wish){4, .sockets = 2, .tasks = 2}),
                        "0,16,8,24");
    assert_string_equal(picked("0-31", (struct cpu_wish){6, .sockets = 2, .tasks = 3}),
                        "0,16,1,17,8,24");
    assert_string_equal(picked("0-31", (struct cpu_wish){4, true, .sockets = 2, .tasks = 1}),
                        "0,8");
    assert_string_equal(picked("0-1,16-17", (struct cpu_wish){4, .sockets = 2, .tasks = 2}),
                        "0,16,1,17");
}

TEST(one_thread_of_each_whole_core)
{
    assert_string_equal(picked("0-31", (struct cpu_wish){6, true}), "0,1,2");
    assert_string_equal(picked("0-5,16,20", (struct cpu_wish){4, true}), "0,4");
    assert_string_equal(picked("0-2,16", (struct cpu_wish){4, true}), "0,1,2");
}

static Gpu *gpu_on(uint32_t numa_node)
{
    Gpu *gpu = wire_new(&arena, &gpu__descriptor);
    for (uint32_t i = 0; i < 8; i++)
        ARENA_PUSH(&arena, gpu->near_cpus, gpu->n_near_cpus, numa_node * 4 + i % 4 + i / 4 * 16);
    return gpu;
}

TEST(each_gpu_gets_cores_near_it_while_there_are_any)
{
    Gpu *gpus[] = {gpu_on(3), gpu_on(1), wire_new(&arena, &gpu__descriptor)};
    assert_string_equal(picked("0-31", (struct cpu_wish){2, false, gpus, 1}), "12,28");
    assert_string_equal(picked("0-31", (struct cpu_wish){4, false, gpus, 2}), "4,20,12,28");
    assert_string_equal(picked("0-12,16-28", (struct cpu_wish){4, false, gpus, 1}), "0,16,12,28");
    assert_string_equal(picked("0-31", (struct cpu_wish){2, false, gpus + 2, 1}), "0,16");
}

static AttemptId id_of(uint64_t job_id)
{
    AttemptId id = ATTEMPT_ID__INIT;
    id.job_id = job_id;
    return id;
}

static const char *book(uint64_t job_id, uint32_t cpus)
{
    Launch *launch = sample_launch(&arena)->launch;
    launch->job->id = job_id;
    launch->job->placement->shares[0]->cpus = cpus;
    Confinement confinement = CONFINEMENT__INIT;
    struct err err;
    if (bookings_add(bookings, launch, &confinement, &arena, &err))
        return arena_strdup(&arena, err.message);
    return listed(&confinement);
}

static const char *order(uint64_t job_id, bool suspended)
{
    AttemptId id = id_of(job_id);
    Orders orders = ORDERS__INIT;
    orders.id = &id;
    orders.suspended = suspended;
    Confinement confinement = CONFINEMENT__INIT;
    bookings_obey(bookings, &orders, &confinement, &arena);
    return listed(&confinement);
}

TEST(running_jobs_never_share_even_after_a_restart)
{
    assert_string_equal(book(1, 2), "0,16");
    struct bookings *before = bookings;
    const CpuBookings *list = bookings_list(before, &arena);
    bookings = bookings_new(topology);
    bookings_restore(bookings, list->bookings[0]);
    bookings_free(before);
    assert_string_equal(book(2, 2), "1,17");
    assert_contains(book(3, 29), "only 28 are free");
    AttemptId first = id_of(1);
    bookings_remove(bookings, &first);
    assert_string_equal(book(3, 2), "0,16");
}

TEST(a_resumed_job_moves_only_if_its_cpus_were_taken)
{
    assert_string_equal(book(1, 2), "0,16");
    order(1, true);
    assert_string_equal(order(1, false), "");
    order(1, true);
    assert_string_equal(book(2, 2), "0,16");
    assert_string_equal(order(1, false), "1,17");
    assert_string_equal(order(1, false), "1,17");
    assert_string_equal(book(3, 2), "2,18");
}

int main(void)
{
#define ON_HOST(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)
    const struct CMUnitTest tests[] = {
        ON_HOST(cores_are_taken_whole_and_split_ones_are_filled),
        ON_HOST(the_fewest_numa_nodes_are_used),
        ON_HOST(tasks_are_spread_over_the_sockets_that_are_asked_for),
        ON_HOST(one_thread_of_each_whole_core),
        ON_HOST(each_gpu_gets_cores_near_it_while_there_are_any),
        ON_HOST(running_jobs_never_share_even_after_a_restart),
        ON_HOST(a_resumed_job_moves_only_if_its_cpus_were_taken),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
