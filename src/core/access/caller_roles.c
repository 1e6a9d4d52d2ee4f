#include "core/access/caller_roles.h"

#include "core/access/permission.h"
#include "core/access/roster.h"
#include "core/accounts/condos.h"
#include "model/wire.h"

static bool belongs(const struct core *core, const struct caller *caller,
                    const struct site_condo *condo)
{
    return condo_has_added(core, condo, caller->identity->user_name) ||
           permission_manages_condo(caller, condo->name) ||
           (caller->roster && roster_is_condo_owner(caller->roster, caller->identity, condo->name));
}

CallerRoles *caller_roles_of(const struct core *core, const struct caller *caller,
                             struct arena *arena)
{
    const struct site *site = core->site;
    CallerRoles *caller_roles = wire_new(arena, &caller_roles__descriptor);
    caller_roles->cluster = (char *)site->cluster;
    for (size_t i = 0; i < site->condo_count; i++) {
        char *name = (char *)site->condos[i].name;
        if (belongs(core, caller, &site->condos[i]))
            ARENA_PUSH(arena, caller_roles->condos, caller_roles->n_condos, name);
        if (permission_manages_condo(caller, name))
            ARENA_PUSH(arena, caller_roles->managed_condos, caller_roles->n_managed_condos, name);
    }
    const struct {
        char *name;
        bool is_held;
    } roles[] = {
        {"user", true},
        {"owner", caller_roles->n_condos > 0},
        {"coordinator", caller->roster && roster_coordinates_any(caller->roster, caller->identity)},
        {"operator", permission_allows(caller, OPERATION_CHANGE_NODE, NULL)},
        {"administrator", permission_allows(caller, OPERATION_RELOAD_SITE, NULL)},
    };
    for (size_t i = 0; i < COUNT_OF(roles); i++)
        if (roles[i].is_held)
            ARENA_PUSH(arena, caller_roles->roles, caller_roles->n_roles, roles[i].name);
    return caller_roles;
}
