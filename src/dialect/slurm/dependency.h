/* dependency.h - dependencies in Slurm's spelling: "afterok:12:13_4,after:14+5", "15?singleton". */
#ifndef DIALECT_SLURM_DEPENDENCY_H
#define DIALECT_SLURM_DEPENDENCY_H

#include "base/arena.h"
#include "base/buf.h"
#include "base/err.h"
#include "model/job.pb-c.h"

/* The result lives in the arena. It is NULL for "" and "0", which mean none. */
MUST_USE enum err_code slurm_parse_dependencies(const char *text, struct arena *arena,
                                                Dependencies **dependencies, struct err *err);

/* Both add nothing if there is nothing to show, and take NULL. */

/* What a job still waits for, as squeue shows it: "afterok:12(unfulfilled),afterok:13(failed)". */
void slurm_format_unmet_dependencies(struct buf *out, const Dependencies *dependencies);

/* All that was asked for, as SLURM_JOB_DEPENDENCY has it: "afterok:12:13,singleton". */
void slurm_format_dependencies(struct buf *out, const Dependencies *dependencies);

#endif
