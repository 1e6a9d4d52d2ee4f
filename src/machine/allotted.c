#include "machine/allotted.h"

#include <string.h>

#include "base/number.h"
#include "base/strlist.h"
#include "base/text.h"
#include "model/hardware.h"
#include "model/limits.h"
#include "model/wire.h"

enum {
    KEPT_PERCENT = 5, /* of a whole node's memory, for the system */
    MIB_A_GIB = 1024,
};

/* 0 if it is not set. */
static uint64_t number_of(const struct variables *step, const char *name)
{
    const char *text = variables_get(step, name);
    uint64_t number = 0;
    return text && number_scan(&text, &number) ? LESSER(number, INT32_MAX) : 0;
}

/* In whole GiB, so that alike nodes are found alike. */
static uint64_t round_down(uint64_t mib)
{
    return mib >= MIB_A_GIB ? mib - mib % MIB_A_GIB : mib;
}

/* One that the driver does not describe is known only by Slurm's name for it. */
static Gpu *find_gpu(const Hardware *found, const char *name, struct arena *arena)
{
    const char *end = name;
    uint64_t number = 0;
    bool is_number = number_scan(&end, &number) && !*end;
    if (!is_number && !text_starts_with(name, "GPU-") && !text_starts_with(name, "MIG-"))
        return NULL;
    for (size_t i = 0; i < found->n_gpus; i++)
        if (is_number ? found->gpus[i]->number == number
                      : strcmp(found->gpus[i]->visible_name, name) == 0)
            return found->gpus[i];
    Gpu *gpu = wire_new(arena, &gpu__descriptor);
    gpu->number = is_number ? (uint32_t)number : LIMIT_NODE_GPUS;
    gpu->visible_name = arena_strdup(arena, name);
    return gpu;
}

static void narrow_gpus(Hardware *found, const struct variables *step)
{
    const char *visible = variables_get(step, "CUDA_VISIBLE_DEVICES");
    AUTO_STRLIST struct strlist names = {0};
    strlist_split(&names, visible ? visible : "", ",");
    Hardware all = *found;
    found->gpus = NULL;
    found->n_gpus = 0;
    for (size_t i = 0; i < LESSER(names.count, LIMIT_NODE_GPUS); i++) {
        Gpu *gpu = find_gpu(&all, names.items[i], step->arena);
        if (gpu)
            ARENA_PUSH(step->arena, found->gpus, found->n_gpus, gpu);
    }
}

enum err_code allotted_narrow(Hardware *found, const struct variables *step, struct err *err)
{
    uint32_t cpus = (uint32_t)number_of(step, "SLURM_CPUS_ON_NODE");
    if (!cpus)
        return err_set(err, ERR_INVALID,
                       "SLURM_CPUS_ON_NODE is not set, as it is in Slurm's steps");
    if (cpus != found->cpus)
        found->sockets = found->cores_per_socket = found->threads_per_core = 0;
    found->cpus = cpus;
    narrow_gpus(found, step);
    uint64_t memory_mib = number_of(step, "SLURM_MEM_PER_NODE");
    if (!memory_mib)
        memory_mib = number_of(step, "SLURM_MEM_PER_CPU") * cpus;
    if (!memory_mib)
        memory_mib = number_of(step, "SLURM_MEM_PER_GPU") * found->n_gpus;
    if (!memory_mib)
        memory_mib = number_of(step, ALLOTTED_NODE_MEMORY_VARIABLE);
    found->memory_mib =
        memory_mib ? memory_mib : round_down(found->memory_mib * (100 - KEPT_PERCENT) / 100);
    found->tmp_mib = round_down(found->tmp_mib);
    return ERR_NONE;
}
