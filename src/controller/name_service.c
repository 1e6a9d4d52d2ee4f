#include "controller/name_service.h"

#include <errno.h>
#include <glib.h>

enum {
    FIRST_BUFFER = 4096,
    LARGEST_BUFFER = 64 << 20,
    GROWTH = 4,
};

/* Some services say "no such entry" with an error number. */
static int failure_in(int result)
{
    return result == ENOENT || result == ESRCH ? 0 : result;
}

int name_service_find_user(const char *name, uid_t uid, struct arena *arena, struct passwd **found)
{
    struct passwd *entry = arena_alloc(arena, sizeof *entry);
    int result = ERANGE;
    for (size_t size = FIRST_BUFFER; result == ERANGE && size <= LARGEST_BUFFER; size *= GROWTH) {
        char *room = arena_alloc(arena, size);
        result = name ? getpwnam_r(name, entry, room, size, found)
                      : getpwuid_r(uid, entry, room, size, found);
    }
    return failure_in(result);
}

int name_service_find_group(const char *name, gid_t gid, struct arena *arena, struct group **found)
{
    struct group *entry = arena_alloc(arena, sizeof *entry);
    int result = ERANGE;
    for (size_t size = FIRST_BUFFER; result == ERANGE && size <= LARGEST_BUFFER; size *= GROWTH) {
        char *room = arena_alloc(arena, size);
        result = name ? getgrnam_r(name, entry, room, size, found)
                      : getgrgid_r(gid, entry, room, size, found);
    }
    return failure_in(result);
}

/* A group's entry leaves out those whose primary group it is. A process has one walk of the users
 * at a time. */
static void add_primary_members(struct strlist *users, gid_t gid)
{
    static GMutex walking;
    g_mutex_lock(&walking);
    setpwent();
    for (const struct passwd *user = NULL; (user = getpwent());)
        if (user->pw_gid == gid)
            strlist_add(users, user->pw_name);
    endpwent();
    g_mutex_unlock(&walking);
}

void name_service_add_members(struct strlist *users, const char *group_name)
{
    AUTO_ARENA struct arena arena = {0};
    struct group *group = NULL;
    if (name_service_find_group(group_name, 0, &arena, &group) || !group)
        return;
    for (size_t i = 0; group->gr_mem[i]; i++)
        strlist_add(users, group->gr_mem[i]);
    add_primary_members(users, group->gr_gid);
}
