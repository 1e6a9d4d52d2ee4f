#include "model/hardware.h"

#include <inttypes.h>

#include "base/macros.h"
#include "base/strlist.h"
#include "model/gpu_types.h"

/* The kernel and a file system each keep a few percent of what was bought. */
enum {
    TOLERANCE_PERCENT = 5
};

enum {
    MOST_FOUND_GPUS = 256
};

const struct cpu_feature cpu_features[] = {
    {"sse4_2", "sse4_2"},
    {"avx", "avx"},
    {"avx2", "avx2"},
    {"fma", "fma"},
    {"avx512", "avx512f"},
    {"avx512_vnni", "avx512_vnni"},
    {"avx512_bf16", "avx512_bf16"},
    {"amx", "amx_tile"},
    {"neon", "asimd"},
    {"sve", "sve"},
    {"sve2", "sve2"},
};

const size_t cpu_feature_count = COUNT_OF(cpu_features);

static const char *separator(const struct buf *out)
{
    return out->len > 0 ? "; " : "";
}

static void compare_counts(struct buf *out, const char *what, size_t declared, size_t found)
{
    if (found < declared)
        buf_printf(out, "%s%s: found %zu, declared %zu", separator(out), what, found, declared);
}

static void compare_sizes(struct buf *out, const char *what, uint64_t declared_mib,
                          uint64_t found_mib)
{
    if (found_mib < declared_mib - declared_mib * TOLERANCE_PERCENT / 100)
        buf_printf(out, "%s%s: found %" PRIu64 "M, declared %" PRIu64 "M", separator(out), what,
                   found_mib, declared_mib);
}

/* One with a device file is taken on the site's word, since it need not be NVIDIA's. */
static void compare_gpus(struct buf *out, const Hardware *declared, const Hardware *found)
{
    if (found->n_gpus > MOST_FOUND_GPUS) {
        buf_printf(out, "%sGPUs: found more than the limit of %d", separator(out), MOST_FOUND_GPUS);
        return;
    }
    AUTO_ARENA struct arena arena = {0};
    const Gpu **matches = gpu_types_match(declared, found, &arena);
    const Gpu *missing = NULL;
    size_t count = 0;
    for (size_t i = 0; i < declared->n_gpus; i++) {
        if (matches[i] || declared->gpus[i]->n_device_files)
            count++;
        else
            missing = declared->gpus[i];
    }
    compare_counts(out, "GPUs", declared->n_gpus, count);
    if (!missing || count == found->n_gpus)
        return;
    AUTO_STRLIST struct strlist types = {0};
    for (size_t i = 0; i < found->n_gpus; i++)
        if (!strings_contain(types.items, types.count, found->gpus[i]->type))
            strlist_add(&types, found->gpus[i]->type);
    buf_printf(out, " (one %s is missing; the node has ", missing->type);
    strings_join(out, types.items, types.count, ", ");
    buf_add_char(out, ')');
}

void hardware_add_shortfalls(struct buf *out, const Hardware *declared, const Hardware *found)
{
    compare_counts(out, "CPUs", declared->cpus, found->cpus);
    compare_sizes(out, "memory", declared->memory_mib, found->memory_mib);
    compare_sizes(out, "tmp", declared->tmp_mib, found->tmp_mib);
    compare_gpus(out, declared, found);
    for (size_t i = 0; i < cpu_feature_count; i++) {
        const char *name = cpu_features[i].name;
        if (strings_contain(declared->features, declared->n_features, name) &&
            !strings_contain(found->features, found->n_features, name))
            buf_printf(out, "%sfeature %s: declared, but the CPUs lack it", separator(out), name);
    }
}
