#include "shepherd/leftovers.h"

#include <dirent.h>
#include <string.h>

#include "base/alloc.h"
#include "base/log.h"
#include "shepherd/census.h"
#include "shepherd/cgroup.h"
#include "shepherd/claim.h"
#include "shepherd/erase.h"

struct sweep {
    const struct claims *claims;
    const pid_t *own;
    size_t own_count;
    struct leftovers found;
};

static bool is_abandoned(struct sweep *sweep, const char *name)
{
    pid_t owner = claims_owner(sweep->claims, name);
    if (!owner || pids_contain(sweep->own, sweep->own_count, owner))
        return false;
    bool is_held = claims_is_held(sweep->claims, owner);
    sweep->found.elders |= is_held;
    return !is_held;
}

static struct strlist list_abandoned(struct sweep *sweep, const char *folder)
{
    struct strlist names = {0};
    DIR *listing = folder ? opendir(folder) : NULL;
    if (!listing)
        return names;
    for (const struct dirent *entry = NULL; (entry = readdir(listing));)
        if (claims_is_spare(sweep->claims, entry->d_name) || is_abandoned(sweep, entry->d_name))
            strlist_add(&names, entry->d_name);
    closedir(listing);
    return names;
}

static void sweep_cgroups(struct sweep *sweep, const struct cgroup_tree *tree, const char *home)
{
    AUTO_STRLIST struct strlist names = list_abandoned(sweep, home);
    for (size_t i = 0; i < names.count; i++) {
        struct cgroup *cgroup = cgroup_find(tree, names.items[i]);
        if (!claims_is_spare(sweep->claims, names.items[i]))
            cgroup_kill(cgroup);
        sweep->found.dying |= !cgroup_remove(cgroup);
    }
}

static void sweep_folders(struct sweep *sweep, const char *tmp_folder, int patience_ms)
{
    AUTO_STRLIST struct strlist names = list_abandoned(sweep, tmp_folder);
    for (size_t i = 0; i < names.count && !sweep->found.dying; i++) {
        AUTO_FREE char *path = xasprintf("%s/%s", tmp_folder, names.items[i]);
        log_info("removing %s, whose shepherd is gone", path);
        erase_tree(path, patience_ms);
    }
}

struct leftovers leftovers_sweep(const struct cgroup_tree *tree, const pid_t *own, size_t own_count,
                                 int patience_ms)
{
    AUTO_CLAIMS struct claims claims = CLAIMS_INIT;
    struct sweep sweep = {&claims, own, own_count};
    struct err err;
    if (claims_open(&claims, &err) != ERR_NONE) {
        log_debug("cannot look for what killed shepherds left: %s", err.message);
        return sweep.found;
    }
    for (int role = 0; role < (tree->version == 2 ? 1 : CGROUP_ROLE_COUNT); role++)
        sweep_cgroups(&sweep, tree, tree->homes[role]);
    for (size_t i = 0; patience_ms >= 0 && i < claims.tmp_folders.count; i++)
        sweep_folders(&sweep, claims.tmp_folders.items[i], patience_ms);
    return sweep.found;
}
