/* values.h - option values that several of Slurm's commands take. A failed call stores nothing. */
#ifndef DIALECT_SLURM_VALUES_H
#define DIALECT_SLURM_VALUES_H

#include <stdint.h>

#include "base/err.h"

/* The clock forms, rounded up to whole minutes. 0, -1, UNLIMITED and INFINITE are
 * TIME_UNLIMITED. */
MUST_USE enum err_code slurm_parse_time_limit(const char *text, int64_t *seconds, struct err *err);

/* "2", "1-4" or "2k", where k is 1024. A lone number is both the least and the most. */
MUST_USE enum err_code slurm_parse_node_range(const char *text, uint32_t *least, uint32_t *most,
                                              struct err *err);

/* A bare number is MiB. */
MUST_USE enum err_code slurm_parse_memory(const char *text, uint64_t *mib, struct err *err);

/* "USR1", "sigusr1" or "10". The number 0 is accepted. */
MUST_USE enum err_code slurm_parse_signal(const char *text, uint32_t *signal, struct err *err);

#endif
