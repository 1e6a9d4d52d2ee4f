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

/* The clock forms, as Resources.island_wait_s has it. */
MUST_USE enum err_code slurm_parse_island_wait(const char *text, int64_t *wait_s, struct err *err);

/* "2" or "2@1:00:00". Without a time, `wait_s` is left as it is. */
MUST_USE enum err_code slurm_parse_switches(const char *text, uint32_t *count, int64_t *wait_s,
                                            struct err *err);

/* `text` is NULL if the option came with no value. */
MUST_USE enum err_code slurm_parse_nice(const char *text, int64_t *nice, struct err *err);

/* A bare number is MiB. */
MUST_USE enum err_code slurm_parse_memory(const char *text, uint64_t *mib, struct err *err);

#endif
