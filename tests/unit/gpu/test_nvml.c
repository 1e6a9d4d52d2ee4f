/* This program is linked with the stand-in for the driver's library, so that is what gets loaded.
 */
#include <limits.h>
#include <sys/mman.h>

#include "base/io.h"
#include "gpu/nvml.h"
#include "model/gpu_types.h"
#include "model/hardware.h"
#include "model/wire.h"
#include "unit.h"

static Hardware *find(struct arena *arena)
{
    static const char minors[] = "gpu3/gi1/access 417\ngpu3/gi1/ci0/access 418\n"
                                 "gpu3/gi11/access 507\ngpu3/gi11/ci0/access 508\n";
    AUTO_CLOSE int file = memfd_create("minors", MFD_CLOEXEC);
    assert_true(io_write_all(file, minors, strlen(minors)));
    Hardware *found = wire_new(arena, &hardware__descriptor);
    nvml_find_gpus(arena_printf(arena, "/proc/self/fd/%d", file), arena, found);
    return found;
}

static Hardware *declare(struct arena *arena, char *const *types)
{
    Hardware *declared = wire_new(arena, &hardware__descriptor);
    for (; *types; types++) {
        Gpu *gpu = wire_new(arena, &gpu__descriptor);
        gpu->type = *types;
        ARENA_PUSH(arena, declared->gpus, declared->n_gpus, gpu);
    }
    return declared;
}

TEST(cards_and_slices_are_found_with_their_files)
{
    AUTO_ARENA struct arena arena = {0};
    const Hardware *found = find(&arena);
    assert_int_equal(found->n_gpus, 4);
    const Gpu *card = found->gpus[1];
    assert_string_equal(card->type, "v100");
    assert_string_equal(card->device_files[0], "/dev/nvidia0");
    assert_int_equal(card->n_near_cpus, 2);
    assert_int_equal(card->near_cpus[1], LONG_WIDTH + 2);
    const Gpu *slice = found->gpus[3];
    assert_string_equal(slice->type, "a100_1g.5gb");
    assert_string_equal(slice->visible_name, "MIG-eeee");
    assert_int_equal(slice->n_device_files, 3);
    assert_string_equal(slice->device_files[0], "/dev/nvidia3");
    assert_string_equal(slice->device_files[1], "/dev/nvidia-caps/nvidia-cap507");
    assert_string_equal(slice->device_files[2], "/dev/nvidia-caps/nvidia-cap508");
    assert_succeeds(nvml_check_idle("MIG-eeee", &err));
    assert_fails(nvml_check_idle("GPU-gone", &err), ERR_SYSTEM, "GPU-gone does not answer");
}

TEST(a_short_type_fits_its_model)
{
    static const char *const cases[][2] = {
        {"NVIDIA H100 80GB HBM3", "h100"}, {"NVIDIA GeForce RTX 4090", "rtx_4090"},
        {"NVIDIA RTX A6000", "rtx_a6000"}, {"Tesla T4", "t4"},
        {"NVIDIA TITAN V", "titan_v"},     {"NVIDIA A30 MIG 1g.6gb+me", "a30_1g.6gb+me"},
    };
    AUTO_ARENA struct arena arena = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_string_equal(gpu_type_of_model(cases[i][0], &arena), cases[i][1]);
        assert_true(gpu_type_fits(cases[i][1], cases[i][0]));
    }
    assert_false(gpu_type_fits("a10", "NVIDIA A100-SXM4-40GB"));
    assert_false(gpu_type_fits("a100", "NVIDIA A100-SXM4-40GB MIG 1g.5gb"));
}

TEST(what_is_declared_is_matched_or_missed)
{
    AUTO_ARENA struct arena arena = {0};
    const Hardware *found = find(&arena);
    Hardware *declared = declare(&arena, (char *[]){"1g.5gb", "V100", "v100-32gb", "a100", NULL});
    const Gpu **matches = gpu_types_match(declared, found, &arena);
    assert_ptr_equal(matches[0], found->gpus[3]);
    assert_ptr_equal(matches[1], found->gpus[1]);
    assert_ptr_equal(matches[2], found->gpus[0]);
    assert_null(matches[3]);
    AUTO_BUF struct buf shortfall = {0};
    hardware_add_shortfalls(&shortfall, declared, found);
    assert_string_equal(buf_text(&shortfall), "GPUs: found 3, declared 4 (one a100 is missing; the "
                                              "node has v100, a100_3g.20gb, a100_1g.5gb)");

    declared = declare(&arena, (char *[]){"volta", "other", NULL});
    declared->gpus[0]->device_files = (char *[]){"/dev/nvidia0"};
    declared->gpus[1]->device_files = (char *[]){"/dev/other0"};
    declared->gpus[0]->n_device_files = declared->gpus[1]->n_device_files = 1;
    assert_ptr_equal(gpu_types_match(declared, found, &arena)[0], found->gpus[1]);
    buf_truncate(&shortfall, 0);
    hardware_add_shortfalls(&shortfall, declared, found);
    assert_string_equal(buf_text(&shortfall), "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cards_and_slices_are_found_with_their_files),
        cmocka_unit_test(a_short_type_fits_its_model),
        cmocka_unit_test(what_is_declared_is_matched_or_missed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
