/* paths.h - the names of a PBS job's output files. */
#ifndef DIALECT_PBS_PATHS_H
#define DIALECT_PBS_PATHS_H

#include "dialect/dialect.h"

#define PBS_INDEX_SYMBOL "^array_index^"

/* Appends `text` with $NAME, ${NAME} and the likes of ${NAME%%.*} filled in. One that `look_up`
 * gives NULL for stays. */
typedef const char *pbs_look_up_fn(const void *context, const char *name);
void pbs_expand_variables(struct buf *out, const char *text, pbs_look_up_fn *look_up,
                          const void *context);

/* What a path is made from. Each is never NULL, but `index` is for a job that is no array. */
struct pbs_path_facts {
    Dialect flavour;
    const char *id;
    const char *number;
    const char *index;
    const char *name;
    const char *user;
    const char *home;
    const char *folder; /* that it was submitted in */
};

/* `typed` is the value of -o or -e, with a slash at its end if it is a folder; it may be empty. */
void pbs_make_path(struct buf *out, const char *typed, enum job_stream stream,
                   const struct pbs_path_facts *facts);

void pbs_stream_path(struct buf *out, const Job *job, enum job_stream stream);

/* The job's id: "12.server", "12[3].server", or "12[].server" for a record of several tasks. */
void pbs_format_job_id(struct buf *out, const Job *job);

#endif
