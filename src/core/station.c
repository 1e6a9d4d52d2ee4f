#include "core/station.h"

#include <string.h>

#include "core/condos.h"
#include "core/permission.h"
#include "core/roster.h"
#include "model/wire.h"

static bool belongs(const struct core *core, const struct caller *caller,
                    const struct site_condo *condo)
{
    g_autoptr(GPtrArray) members = condo_members(core, condo);
    for (guint i = 0; i < members->len; i++)
        if (strcmp(((const CondoMember *)members->pdata[i])->user, caller->identity->user_name) ==
            0)
            return true;
    return permission_manages_condo(caller, condo->name) ||
           (caller->roster && roster_is_condo_owner(caller->roster, caller->identity, condo->name));
}

Station *station_of(const struct core *core, const struct caller *caller, struct arena *arena)
{
    const struct site *site = core->site;
    Station *station = wire_new(arena, &station__descriptor);
    station->cluster = (char *)site->cluster;
    for (size_t i = 0; i < site->condo_count; i++) {
        char *name = (char *)site->condos[i].name;
        if (belongs(core, caller, &site->condos[i]))
            ARENA_PUSH(arena, station->condos, station->n_condos, name);
        if (permission_manages_condo(caller, name))
            ARENA_PUSH(arena, station->managed_condos, station->n_managed_condos, name);
    }
    const struct {
        char *name;
        bool is_held;
    } roles[] = {
        {"user", true},
        {"owner", station->n_condos > 0},
        {"coordinator", caller->roster && roster_coordinates_any(caller->roster, caller->identity)},
        {"operator", permission_allows(caller, OPERATION_CHANGE_NODE, NULL)},
        {"administrator", permission_allows(caller, OPERATION_RELOAD_SITE, NULL)},
    };
    for (size_t i = 0; i < COUNT_OF(roles); i++)
        if (roles[i].is_held)
            ARENA_PUSH(arena, station->roles, station->n_roles, roles[i].name);
    return station;
}
