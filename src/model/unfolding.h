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

/* It leaves cluster->folded, whose `models` tell which nodes are alike. */
MUST_USE bool unfold_nodes(ClusterInfo *cluster, struct arena *arena);

#endif
