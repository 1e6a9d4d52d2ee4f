/* cpu_pick.h - which of a host's free CPUs a job gets. It does no I/O.
 *
 * In order of weight: on the sockets that it asks for or else near the job's GPUs, on the fewest
 * NUMA nodes, and in whole cores.
 */
#ifndef AGENT_CPU_PICK_H
#define AGENT_CPU_PICK_H

#include <hwloc.h>
#include <stdbool.h>

#include "base/arena.h"
#include "model/node.pb-c.h"

struct cpu_wish {
    uint32_t count; /* hardware threads, including those that one_thread_per_core leaves idle */
    bool one_thread_per_core;
    Gpu *const *gpus; /* the job's own */
    size_t gpu_count;
    uint32_t sockets; /* to spread its tasks over, as far as they have room; 0 for no matter */
    uint32_t tasks;
};

/* Moves the CPUs from `free` to the empty `held`. False, with nothing moved, if too few are free.
 */
bool cpu_pick(hwloc_topology_t topology, const struct cpu_wish *wish, hwloc_bitmap_t free,
              hwloc_bitmap_t held);

/* Appends those of the held CPUs that the job runs on, with neighbours together. */
void cpu_pick_list(hwloc_topology_t topology, hwloc_const_bitmap_t held, bool one_thread_per_core,
                   struct arena *arena, Confinement *confinement);

void cpu_set_add(hwloc_bitmap_t set, const uint32_t *cpus, size_t count);

void cpu_set_free(hwloc_bitmap_t *set);
#define AUTO_CPU_SET __attribute__((cleanup(cpu_set_free)))

#endif
