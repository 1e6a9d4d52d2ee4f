/* archives.h - jobs that have left the store for archive files. */
#ifndef CLI_ARCHIVES_H
#define CLI_ARCHIVES_H

#include "base/arena.h"
#include "base/err.h"
#include "model/call.pb-c.h"

/* Says so, if the query that gave this list reached back to them. */
void archives_warn(const JobList *list);

/* Has drover-store answer the query from a file or a folder. The jobs live in the arena. */
MUST_USE enum err_code archives_list(const char *path, const ListHistory *query,
                                     struct arena *arena, JobList *jobs, struct err *err);

#endif
