/* outer.h - the words of the Slurm that pools borrow from: its commands, and what they answer. */
#ifndef CONTROLLER_OUTER_H
#define CONTROLLER_OUTER_H

#include "controller/errands.h"
#include "core/allocations.h"

#define OUTER_TOKENS_SUFFIX ".tokens"
#define OUTER_LOG_SUFFIX ".log"

/* Fills in the errand's program and input. `folder` holds the allocations' tokens and logs. */
MUST_USE enum err_code outer_prepare(struct errand *errand, const struct pool_chore *chore,
                                     const char *folder, struct err *err);

/* These read a finished errand, and their results live in its arena. */

/* All that the command said, on one line; NULL if it succeeded. */
const char *outer_failure(struct errand *errand);

/* 0 if it gave none. */
uint64_t outer_read_id(const struct errand *errand);

/* A listing that cannot be read becomes the errand's failure. */
size_t outer_read_sightings(struct errand *errand, struct sighting **sightings);

#endif
