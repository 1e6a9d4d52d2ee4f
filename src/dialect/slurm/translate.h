/* translate.h - the inside of request.h: options translated through tables. */
#ifndef DIALECT_SLURM_TRANSLATE_H
#define DIALECT_SLURM_TRANSLATE_H

#include "base/strlist.h"
#include "dialect/slurm/request.h"

/* `setting` was given, and its value is not empty, though it is NULL if the option needs none. */
typedef enum err_code slurm_translate_fn(struct slurm_request *request,
                                         const struct slurm_setting *setting, struct err *err);

struct slurm_translation {
    enum slurm_option option;
    slurm_translate_fn *translate;
};

/* Runs, in order, those whose options were given. A failure names the option and its origin. An
 * empty value, as a template leaves for what is unset, cancels an option. */
MUST_USE enum err_code slurm_translate(struct slurm_request *request,
                                       const struct slurm_translation *rows, size_t count,
                                       struct err *err);

/* Fills in the request's Resources. */
MUST_USE enum err_code slurm_translate_resources(struct slurm_request *request, struct err *err);

/* Adds GPUs, licences and temporary space to a chunk whose shape is settled. */
MUST_USE enum err_code slurm_translate_gres(struct slurm_request *request, struct err *err);

/* Adds the use of hardware threads to the chunk, and this process's ulimits to the batch. */
MUST_USE enum err_code slurm_translate_confinement(struct slurm_request *request, struct err *err);

/* Adds sockets and cores to a chunk whose nodes and tasks have been read. */
MUST_USE enum err_code slurm_translate_sockets(struct slurm_request *request, struct err *err);

/* Comes last, and not for srun, whose step has the tasks. */
void slurm_translate_overcommit(struct slurm_request *request);

/* The names of --nodelist or --exclude, as they are written. A value with a slash is a file. */
MUST_USE enum err_code slurm_read_node_names(const struct slurm_setting *setting,
                                             struct strlist *names, struct err *err);

/* For a translation: a count of at least 1. */
MUST_USE enum err_code slurm_translate_count(struct slurm_request *request,
                                             const struct slurm_setting *setting, uint32_t *count,
                                             struct err *err);

static inline Chunk *slurm_request_chunk(const struct slurm_request *request)
{
    return request->submit->request->resources->chunks[0];
}

#endif
