/* gpus.h - what a chunk asks of GPUs, and which of a node's it gets. For jobs and steps alike.
 *
 * GPUs are handed out in lots. A lot is what each node gets, or each task; of a total, it is one
 * GPU, or the smallest mix of types in the proportions asked for.
 */
#ifndef MODEL_GPUS_H
#define MODEL_GPUS_H

#include <stdbool.h>

#include "base/arena.h"
#include "base/err.h"
#include "model/job.pb-c.h"
#include "model/limits.h"

#define GRES_GPU "gpu"

/* A bit for each position among a node's GPUs. */
typedef uint64_t gpu_set;

gpu_set gpu_set_of(const uint32_t *positions, size_t count);
gpu_set gpu_set_all(size_t count);
size_t gpu_set_count(gpu_set set);

/* Fills an empty repeated field. */
void gpu_set_list(gpu_set set, struct arena *arena, uint32_t **positions, size_t *count);

struct gpu_kind {
    const char *type; /* borrowed from the chunk; empty for any */
    int64_t count;    /* in a lot */
};

struct gpu_need {
    GresBasis basis;
    struct gpu_kind kinds[LIMIT_GPU_TYPES]; /* the one for any type comes last */
    size_t kind_count;
    int64_t lot_size; /* 0 if it asks for no GPU */
    int64_t lots;     /* with IN_ALL */
};

/* Checks the chunk's generic resources, and fills in the nodes, tasks or GPUs that follow from
 * them: a total and an amount for each node give the nodes, say. Doing it again changes nothing. */
MUST_USE enum err_code gpus_settle(Chunk *chunk, struct arena *arena, struct err *err);

/* Of a settled chunk. */
struct gpu_need gpus_need(const Chunk *chunk);

/* What it asks for each GPU; 0 if its memory is counted otherwise. */
uint64_t gpus_memory_mib(const Chunk *chunk);

/* The lots of the node at `position`, with `tasks` tasks, if a total is spread evenly. */
int64_t gpus_lots_on_node(const struct gpu_need *need, int64_t tasks, size_t position,
                          size_t node_count);

/* How many lots the `free` GPUs of the node make. */
int64_t gpus_count_lots(const struct gpu_need *need, const Hardware *node, gpu_set free);

/* That many lots from among them; 0 if there are too few. */
gpu_set gpus_pick(const struct gpu_need *need, int64_t lots, const Hardware *node, gpu_set free);

/* Those of the node that are of the type, which is empty for any. */
gpu_set gpus_of_type(const Hardware *node, const char *type);

#endif
