/* export.h - which of the submitter's variables a job gets: --export and --export-file. */
#ifndef DIALECT_SLURM_EXPORT_H
#define DIALECT_SLURM_EXPORT_H

#include <stdbool.h>

#include "base/arena.h"
#include "base/buf.h"
#include "base/err.h"

/* Appends to `out` the NAME=value strings, each with its NUL, that the --export value `list`
 * selects from the vector `variables`. A NULL or empty list selects all. *fresh tells whether the
 * job needs a basic environment to start from. */
MUST_USE enum err_code slurm_export(const char *list, char *const *variables, struct buf *out,
                                    bool *fresh, struct err *err);

/* Reads the file, or descriptor, of --export-file into such a vector, in the arena. */
MUST_USE enum err_code slurm_read_export_file(const char *name, struct arena *arena,
                                              char ***variables, struct err *err);

#endif
