/* binding.h - which CPUs and GPUs each of a node's tasks gets. */
#ifndef STEP_BINDING_H
#define STEP_BINDING_H

#include "base/bitmap.h"
#include "base/buf.h"
#include "base/err.h"
#include "model/gpus.h"
#include "model/tree.pb-c.h"

enum {
    BINDING_MOST_CPUS = 8192 /* the size of every bitmap here */
};

struct binding_facts {
    const char *topology; /* /sys/devices/system */
    const uint32_t *cpus; /* the step's, with neighbours together; at least one */
    size_t cpu_count;
    size_t tasks;
    size_t cpus_per_task;
};

/* Adds the task's CPUs to an empty bitmap. `binding` may be NULL. */
MUST_USE enum err_code binding_choose_cpus(const struct binding_facts *facts,
                                           const CpuBinding *binding, size_t local,
                                           struct bitmap *chosen, struct err *err);

/* Adds NUMA nodes to an empty bitmap, which stays so if the kernel knows of none. `facts` has the
 * task's own CPUs. */
void binding_choose_memory(const struct binding_facts *facts, const MemoryBinding *binding,
                           size_t local, struct bitmap *chosen);

struct gpu_facts {
    gpu_set held; /* by the step */
    Gpu *const *node_gpus;
    size_t node_gpu_count;
    const struct bitmap *task_cpus;
};

MUST_USE enum err_code binding_choose_gpus(const struct gpu_facts *facts, const GpuBinding *binding,
                                           size_t local, gpu_set *chosen, struct err *err);

/* As "0x1f". */
void binding_format_mask(struct buf *out, const struct bitmap *cpus);

#endif
