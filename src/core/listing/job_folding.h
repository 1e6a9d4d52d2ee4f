/* job_folding.h - lists a waiting job by how it differs from an earlier one; see FoldedJobs. */
#ifndef CORE_LISTING_JOB_FOLDING_H
#define CORE_LISTING_JOB_FOLDING_H

#include "core/state.h"

struct job_folding;

/* For one brief listing. The caller owns the result. job_folding_free accepts NULL. */
struct job_folding *job_folding_new(void);
void job_folding_free(struct job_folding *folding);

/* Call it for every job of the listing, with the priority and reason that it is to show. False
 * means that the job must be added to the piece whole. */
bool job_folding_add(struct job_folding *folding, const struct core *core, const struct job *job,
                     uint32_t priority, Reason reason, struct arena *arena);

/* What the present piece's columns come to, roughly. */
size_t job_folding_bytes(const struct job_folding *folding);

/* Those columns, in the arena that they were added in. */
FoldedJobs *job_folding_end_piece(struct job_folding *folding, struct arena *arena);

#endif
