/* paths.h - the paths in -o, -e, -i, -S and -wd. Nothing here looks at a file. */
#ifndef DIALECT_SGE_PATHS_H
#define DIALECT_SGE_PATHS_H

#include "dialect/dialect.h"

/* The entry of "[HOST:]PATH,..." for that host, or else the one for any; empty if there is neither.
 * `host` may be NULL. */
char *sge_pick_path(const char *list, const char *host, struct arena *arena);

/* With ~, $HOME and $USER as this process has them, and below `folder`, unless that is NULL. */
char *sge_own_path(const char *path, const char *folder, struct arena *arena);

/* The full path, with all that is known of the job put in. A pattern that ends in a slash names a
 * directory, which gets a file of the default name. */
void sge_stream_path(struct buf *out, const Job *job, enum job_stream stream);

#endif
