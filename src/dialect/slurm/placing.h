/* placing.h - the values that place tasks: on nodes, on CPUs and on GPUs. Results live in the
 * arena.
 */
#ifndef DIALECT_SLURM_PLACING_H
#define DIALECT_SLURM_PLACING_H

#include <stdbool.h>

#include "base/arena.h"
#include "base/err.h"
#include "model/step.pb-c.h"
#include "model/tree.pb-c.h"

struct slurm_distribution {
    Distribution over_nodes;
    uint32_t plane_size;  /* 0 if it is not given */
    bool has_finer_parts; /* about sockets, cores or packing */
};

/* "cyclic", "plane=4", "block:cyclic,NoPack". */
MUST_USE enum err_code slurm_parse_distribution(const char *text,
                                                struct slurm_distribution *distribution,
                                                struct err *err);

/* "verbose,cores", "map_cpu:0,2*3", "mask_ldom:0x3,0xc". */
MUST_USE enum err_code slurm_parse_cpu_binding(const char *text, struct arena *arena,
                                               CpuBinding **binding, struct err *err);

/* "closest", "verbose,single:2", "map_gpu:0,1". */
MUST_USE enum err_code slurm_parse_gpu_binding(const char *text, struct arena *arena,
                                               GpuBinding **binding, struct err *err);

/* "local", "verbose,prefer,map_mem:0,1". */
MUST_USE enum err_code slurm_parse_memory_binding(const char *text, struct arena *arena,
                                                  MemoryBinding **binding, struct err *err);

#endif
