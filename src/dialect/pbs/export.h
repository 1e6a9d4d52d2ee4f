/* export.h - the variables that qsub sends with a PBS job: PBS_O_*, and those of -v and -V. */
#ifndef DIALECT_PBS_EXPORT_H
#define DIALECT_PBS_EXPORT_H

#include "dialect/pbs/request.h"

/* Appends NAME=value strings, each with its NUL and each name once. `own` is the submitter's
 * environment, and `host` theirs. The built request's output paths have these variables filled in,
 * if `expands`. */
MUST_USE enum err_code pbs_export(struct pbs_request *request, char *const *own, const char *host,
                                  bool expands, struct buf *out, struct err *err);

/* The same from NUL-ended strings, all of which are passed on, as by -V. */
MUST_USE enum err_code pbs_export_over(struct pbs_request *request, const char *host,
                                       struct buf *environment, struct err *err);

#endif
