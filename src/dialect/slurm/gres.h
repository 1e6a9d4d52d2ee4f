/* gres.h - GPUs and licences as Slurm writes them: "gpu:v100:2" and "matlab:4,ansys". */
#ifndef DIALECT_SLURM_GRES_H
#define DIALECT_SLURM_GRES_H

#include "base/arena.h"
#include "base/buf.h"
#include "base/err.h"
#include "model/cluster.pb-c.h"
#include "model/gpus.h"

/* Both append to a repeated field, and leave out what has a count of 0. With `generic` each entry
 * starts with its name, as for --gres; without, it is of GPUs, as in "v100:2". */
MUST_USE enum err_code slurm_parse_gres(const char *text, GresBasis basis, bool generic,
                                        struct arena *arena, Gres ***list, size_t *count,
                                        struct err *err);
MUST_USE enum err_code slurm_parse_licences(const char *text, struct arena *arena, Licence ***list,
                                            size_t *count, struct err *err);

/* These return whether there was anything to append. */

/* "gres:gpu:v100:2", for what the chunk asks on this basis. */
bool slurm_format_gres(struct buf *out, const Chunk *chunk, GresBasis basis);

/* "v100:2", the value of --gpus, --gpus-per-node or --gpus-per-task. */
bool slurm_format_gpus_option(struct buf *out, const Chunk *chunk, GresBasis basis);

/* "gres:gpu:4", for an amount that goes with each GPU. */
bool slurm_format_per_gpu(struct buf *out, uint64_t amount);

bool slurm_format_licences(struct buf *out, const Resources *resources);

/* "gpu:v100:4", and "gpu:v100:2(IDX:0-1)". */
bool slurm_format_node_gres(struct buf *out, const NodeInfo *node);
bool slurm_format_used_gres(struct buf *out, const NodeInfo *node);
bool slurm_format_share_gres(struct buf *out, const Share *share);

/* Appends ",gres/gpu:v100=2" for each type: of what was placed, or else of what is asked for. */
void slurm_add_typed_tres(struct buf *out, const Resources *resources, const Placement *placement);

/* Appends ",gres/gpu=2,gres/gpu:v100=2" for those of the node's GPUs that are in the set. */
void slurm_add_node_gpu_tres(struct buf *out, const NodeInfo *node, gpu_set set);

#endif
