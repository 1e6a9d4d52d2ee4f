/* unfolding.h - the short forms of listing.proto, turned back into plain lists.
 *
 * What is made lives in the arena, and shares its parts with the models. False means that the short
 * form is malformed.
 */
#ifndef MODEL_UNFOLDING_H
#define MODEL_UNFOLDING_H

#include <stdbool.h>

#include "base/arena.h"
#include "model/call.pb-c.h"

/* The jobs that were sent whole in one listing. Start from a zeroed one. */
struct job_models {
    Job **jobs;
    size_t count;
};

/* For each piece, in order. */
MUST_USE bool unfold_jobs(JobList *piece, struct job_models *models, struct arena *arena);

MUST_USE bool unfold_nodes(ClusterInfo *cluster, struct arena *arena);

/* A cluster's nodes, folded or not, for a reader that looks at thousands and keeps few. It points
 * into the cluster, and writes on its models. */
struct node_reader {
    const ClusterInfo *cluster;
    size_t count;
    char **names; /* NULL unless they are folded */
};

MUST_USE bool node_reader_init(struct node_reader *reader, const ClusterInfo *cluster,
                               struct arena *arena);

/* The first holds only until the next call. */
const NodeInfo *node_reader_lend(const struct node_reader *reader, size_t position);
NodeInfo *node_reader_copy(const struct node_reader *reader, size_t position, struct arena *arena);

#endif
