/* gpu_types.h - which of the GPUs that a node has found are those that the site declares. */
#ifndef MODEL_GPU_TYPES_H
#define MODEL_GPU_TYPES_H

#include <stdbool.h>

#include "base/arena.h"
#include "model/node.pb-c.h"

/* A short type, in the arena, that fits the driver's name: "a100" for "NVIDIA A100-SXM4-40GB", and
 * "a100_1g.5gb" for "NVIDIA A100-SXM4-40GB MIG 1g.5gb". */
char *gpu_type_of_model(const char *model, struct arena *arena);

/* Whether each word of the type is a word of the model. That of a slice must name its size. An
 * empty type fits anything. */
bool gpu_type_fits(const char *type, const char *model);

/* For each declared GPU, in an array in the arena, the found one that it is, or NULL. One with a
 * device file is whichever has that file, and the rest go by type. */
const Gpu **gpu_types_match(const Hardware *declared, const Hardware *found, struct arena *arena);

#endif
