/* errors.h - the phrases that people and tools know Slurm's failures by. */
#ifndef DIALECT_SLURM_ERRORS_H
#define DIALECT_SLURM_ERRORS_H

#include "base/err.h"

/* NULL if Slurm has none for this kind of failure. */
const char *slurm_error_phrase(enum err_code code);

#endif
