/* caller_roles.h - a caller's roles, by name, so that the portal can offer what they may do. */
#ifndef CORE_ACCESS_CALLER_ROLES_H
#define CORE_ACCESS_CALLER_ROLES_H

#include "core/state.h"

/* It lives in the arena. */
CallerRoles *caller_roles_of(const struct core *core, const struct caller *caller,
                             struct arena *arena);

#endif
