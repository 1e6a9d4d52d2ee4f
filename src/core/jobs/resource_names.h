/* resource_names.h - turns the resources that a request asks for by a site's names into Drover's.
 */
#ifndef CORE_JOBS_RESOURCE_NAMES_H
#define CORE_JOBS_RESOURCE_NAMES_H

#include "base/arena.h"
#include "model/job.pb-c.h"
#include "site/site.h"

/* Applies request->named_resources, which stay for listings. Of two amounts of memory, the larger
 * holds. The request and the notices, which grow by ARENA_PUSH, live in the arena. */
MUST_USE enum err_code resource_names_apply(const struct site *site, JobRequest *request,
                                            struct arena *arena, char ***notices,
                                            size_t *notice_count, struct err *err);

#endif
