#include "agent/node_gpus.h"

#include "machine/gpu_inquiry.h"
#include "model/gpu_types.h"
#include "model/wire.h"

static size_t count_matched(const Hardware *declared, const Gpu *const *matches, bool or_has_file)
{
    size_t count = 0;
    for (size_t i = 0; i < declared->n_gpus; i++)
        count += matches[i] || (or_has_file && declared->gpus[i]->n_device_files);
    return count;
}

static const Gpu **match(const Hardware *declared, Hardware **found, struct arena *arena)
{
    const Gpu **matches = *found ? gpu_types_match(declared, *found, arena) : NULL;
    if (matches && count_matched(declared, matches, true) == declared->n_gpus)
        return matches;
    Hardware fresh = HARDWARE__INIT;
    gpu_inquiry_recall(arena, &fresh);
    free(*found);
    *found = wire_clone(&fresh);
    return gpu_types_match(declared, *found, arena);
}

static bool is_among(const Gpu *gpu, const Gpu *const *gpus, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (gpus[i] == gpu)
            return true;
    return false;
}

void node_gpus_fill(const Hardware *declared, Hardware **found, Confinement *confinement,
                    struct arena *arena)
{
    if (declared->n_gpus == 0)
        return;
    const Gpu **matches = match(declared, found, arena);
    for (size_t i = 0; i < declared->n_gpus; i++) {
        Gpu *gpu = wire_copy(arena, matches[i] ? matches[i] : declared->gpus[i]);
        gpu->type = declared->gpus[i]->type;
        ARENA_PUSH(arena, confinement->node_gpus, confinement->n_node_gpus, gpu);
    }
    /* If none is what was declared, the node is only rehearsed here. */
    for (size_t i = 0; i < (*found)->n_gpus && count_matched(declared, matches, false); i++)
        if (!is_among((*found)->gpus[i], matches, declared->n_gpus))
            ARENA_PUSH(arena, confinement->node_gpus, confinement->n_node_gpus,
                       wire_copy(arena, (*found)->gpus[i]));
}
