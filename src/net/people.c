#include "net/people.h"

#include <grp.h>
#include <inttypes.h>
#include <pwd.h>

#include "base/alloc.h"
#include "base/number.h"

enum {
    CACHED_NAMES = 64
};

static bool parse_number(const char *text, uint32_t *id)
{
    uint64_t number = 0;
    if (!number_scan(&text, &number) || *text || number >= UINT32_MAX)
        return false;
    *id = (uint32_t)number;
    return true;
}

enum err_code people_parse_user(const char *text, uint32_t *uid, struct err *err)
{
    const struct passwd *user = getpwnam(text);
    if (user)
        *uid = user->pw_uid;
    else if (!parse_number(text, uid))
        return err_set(err, ERR_INVALID, "Invalid user: %.80s", text);
    return ERR_NONE;
}

enum err_code people_parse_group(const char *text, uint32_t *gid, struct err *err)
{
    const struct group *group = getgrnam(text);
    if (group)
        *gid = group->gr_gid;
    else if (!parse_number(text, gid))
        return err_set(err, ERR_INVALID, "Invalid group: %.80s", text);
    return ERR_NONE;
}

const char *people_user_name(uint32_t uid)
{
    static struct cached_name {
        uint32_t uid;
        char *name;
    } cache[CACHED_NAMES];

    struct cached_name *slot = &cache[uid % CACHED_NAMES];
    if (!slot->name || slot->uid != uid) {
        const struct passwd *user = getpwuid(uid);
        free(slot->name);
        slot->name = user ? xstrdup(user->pw_name) : xasprintf("%" PRIu32, uid);
        slot->uid = uid;
    }
    return slot->name;
}

void people_groups_of(const char *user, struct strlist *groups)
{
    const struct passwd *entry = getpwnam(user);
    if (!entry)
        return;
    gid_t own = entry->pw_gid;
    AUTO_FREE gid_t *gids = NULL;
    int count = 1;
    do
        gids = xrealloc(gids, (size_t)count, sizeof *gids);
    while (getgrouplist(user, own, gids, &count) < 0);
    for (int i = 0; i < count; i++) {
        const struct group *group = getgrgid(gids[i]);
        if (group)
            strlist_add(groups, group->gr_name);
    }
}
