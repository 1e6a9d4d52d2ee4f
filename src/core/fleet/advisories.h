/* advisories.h - the table of security advisories, and the nodes that each is about. */
#ifndef CORE_FLEET_ADVISORIES_H
#define CORE_FLEET_ADVISORIES_H

#include "core/state.h"

MUST_USE enum err_code advisories_load(struct core *core, struct bytes body, struct err *err);

/* The list has the advisory as it then is. */
MUST_USE enum err_code advisories_change(struct core *core, const Call *call, struct arena *arena,
                                         AdvisoryList **list, struct err *err);

/* It lives in the arena, and points into the core until the next event. */
AdvisoryList *advisories_list(struct core *core, struct arena *arena);

/* Whether it is critical and has no fix. */
bool advisory_is_dire(const Advisory *advisory);

/* Those that it is about, less the exempt. The caller frees the result. */
struct bitmap *advisory_nodes(const struct core *core, const Advisory *advisory);

#endif
