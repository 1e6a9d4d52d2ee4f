/* request.h - what Grid Engine's options mean for a job. It needs no cluster. The results live in
 * the options' arena. */
#ifndef DIALECT_SGE_REQUEST_H
#define DIALECT_SGE_REQUEST_H

#include "dialect/sge/options.h"
#include "model/call.pb-c.h"

/* A new job, with no payload. `folder` is the current directory, and `name` the job's unless an
 * option gives one. */
MUST_USE enum err_code sge_build_submit(struct sge_options *options, const char *folder,
                                        const char *name, Submit **submit, struct err *err);

/* Puts in the options' request what had to wait until all were read, but for its resources. */
MUST_USE enum err_code sge_settle_request(struct sge_options *options, const char *folder,
                                          struct err *err);

/* Appends NAME=value strings, each ended by a NUL: what -V and -v take from `own`, which is the
 * command's environment, and the SGE_O_ variables that describe it. */
void sge_export(const struct sge_options *options, char **own, struct buf *out);

#endif
