/* pool_options.h - what Drover must know of the options that a pool passes to Slurm's sbatch.
 *
 * The rest are Slurm's to judge, whatever its version.
 */
#ifndef SITE_POOL_OPTIONS_H
#define SITE_POOL_OPTIONS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/err.h"

struct pool_options {
    int64_t time_s; /* 0 if they give none */
    uint32_t nodes;
    bool gives_size; /* they say how much of a node to take */
};

/* Refuses those that would undo the way in which Drover submits and follows its allocations. */
MUST_USE enum err_code pool_options_read(char *const *words, size_t count,
                                         struct pool_options *found, struct err *err);

#endif
