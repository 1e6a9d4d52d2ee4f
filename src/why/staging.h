/* staging.h - what `drover why` says of a job's files being copied in and out. */
#ifndef WHY_STAGING_H
#define WHY_STAGING_H

#include "why/phrases.h"

/* A sentence without its full stop, for a job that waits for its stage-in. */
const char *staging_in_sentence(const struct voice *voice, const Job *job);

/* What follows "Job 12", if it is staging out, or has ended without having done so; else NULL. */
const char *staging_out_summary(const struct voice *voice, const Job *job);

#endif
