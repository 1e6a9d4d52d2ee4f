#include "dialect/slurm/gpu_variables.h"

#include "model/wire.h"
#include "unit.h"

struct card {
    uint32_t number;
    char *uuid;
};

static const struct card whole[] = {{0, "GPU-a"}, {1, "GPU-b"}, {2, "GPU-c"}, {0}};
static const struct card sliced[] = {{0, "MIG-a"}, {0, "MIG-b"}, {1, "GPU-c"}, {2, "GPU-d"}, {0}};
static const struct card one_lost[] = {{0, "GPU-a"}, {2, "GPU-c"}, {0}};

static void expect(const struct card *cards, struct gpu_view view, const char *list)
{
    AUTO_ARENA struct arena arena = {0};
    Confinement node = CONFINEMENT__INIT;
    for (; cards->uuid; cards++) {
        Gpu *gpu = wire_new(&arena, &gpu__descriptor);
        gpu->number = cards->number;
        gpu->visible_name = cards->uuid;
        ARENA_PUSH(&arena, gpu->device_files, gpu->n_device_files, "/dev/nvidia");
        ARENA_PUSH(&arena, node.node_gpus, node.n_node_gpus, gpu);
    }
    view.confinement = &node;
    AUTO_BUF struct buf out = {0};
    gpu_variables_add(&out, &view);
    assert_string_equal(out.data, arena_printf(&arena, "CUDA_VISIBLE_DEVICES=%s", list));
}

TEST(cards_have_the_numbers_that_cuda_will_see)
{
    expect(whole, (struct gpu_view){NULL, 0x6, 0x6, false}, "1,2");
    expect(whole, (struct gpu_view){NULL, 0x6, 0x6, true}, "0,1");
    expect(whole, (struct gpu_view){NULL, 0x6, 0x4, true}, "1");
    expect(sliced, (struct gpu_view){NULL, 0x8, 0x8, true}, "0");
    expect(one_lost, (struct gpu_view){NULL, 0x1, 0x1, true}, "0");
}

TEST(uuids_stand_in_where_no_number_is_sure)
{
    expect(sliced, (struct gpu_view){NULL, 0x2, 0x2, true}, "MIG-b");
    expect(sliced, (struct gpu_view){NULL, 0x4, 0x4, false}, "GPU-c");
    expect(one_lost, (struct gpu_view){NULL, 0x3, 0x3, true}, "GPU-a,GPU-c");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cards_have_the_numbers_that_cuda_will_see),
        cmocka_unit_test(uuids_stand_in_where_no_number_is_sure),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
