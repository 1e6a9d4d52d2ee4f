/* depend.h - dependencies in PBS's spelling: "afterok:12.server:13[3],before:14,on:2". */
#ifndef DIALECT_PBS_DEPEND_H
#define DIALECT_PBS_DEPEND_H

#include "base/arena.h"
#include "base/buf.h"
#include "base/err.h"
#include "model/job.pb-c.h"

/* Either list is NULL if it is empty. */
struct pbs_depend {
    Dependencies *after;
    Dependencies *before; /* each names a job that is to wait, in that way, for this one */
    uint32_t on;          /* how many jobs are to name this one so */
};

MUST_USE enum err_code pbs_parse_depend(const char *text, struct arena *arena,
                                        struct pbs_depend *depend, struct err *err);

/* The terms that are not yet met. Takes NULL. */
void pbs_format_depend(struct buf *out, const Dependencies *dependencies, const char *server);

#endif
