/* quotas.h - the space that was last counted on each file system, and what follows from it:
 * notices, warnings at submission, and jobs that wait.
 *
 * Those that are over a limit are indexed apart, so a job of anyone else costs a lookup for its
 * user and each group, and nothing while nobody is over.
 */
#ifndef CORE_STORAGE_QUOTAS_H
#define CORE_STORAGE_QUOTAS_H

#include "core/why/obstacles.h"
#include "model/quota.pb-c.h"

struct quotas *quotas_new(void);
void quotas_free(struct quotas *quotas);
size_t quotas_record_count(const struct quotas *quotas);

MUST_USE enum err_code quotas_load(struct core *core, struct bytes body, struct err *err);

/* Checks them all, and then stores them. */
MUST_USE enum err_code quotas_record(struct core *core, const SpaceList *report, struct err *err);

/* The list lives in the arena, and points into the core until the next event. */
MUST_USE enum err_code quotas_list(const struct core *core, const struct caller *caller,
                                   const ListSpace *asked, struct arena *arena, SpaceList **list,
                                   struct err *err);

void quotas_warn(const struct core *core, const Job *record, struct arena *arena,
                 Submitted *submitted);

/* Whether a waiting job may not start. If the end of a grace will hold it, that is `*from_ms`. */
bool quotas_hold(const struct core *core, const Job *record, int64_t *from_ms);

void finding_tell_quotas(const struct finding *finding);

#endif
