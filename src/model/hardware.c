#include "model/hardware.h"

#include <inttypes.h>

#include "base/macros.h"
#include "base/strlist.h"

/* The kernel and a file system each keep a few percent of what was bought. */
enum {
    TOLERANCE_PERCENT = 5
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

void hardware_add_shortfalls(struct buf *out, const Hardware *declared, const Hardware *found)
{
    compare_counts(out, "CPUs", declared->cpus, found->cpus);
    compare_sizes(out, "memory", declared->memory_mib, found->memory_mib);
    compare_sizes(out, "tmp", declared->tmp_mib, found->tmp_mib);
    compare_counts(out, "GPUs", declared->n_gpus, found->n_gpus);
    for (size_t i = 0; i < cpu_feature_count; i++) {
        const char *name = cpu_features[i].name;
        if (strings_contain(declared->features, declared->n_features, name) &&
            !strings_contain(found->features, found->n_features, name))
            buf_printf(out, "%sfeature %s: declared, but the CPUs lack it", separator(out), name);
    }
}
