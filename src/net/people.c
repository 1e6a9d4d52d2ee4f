#include "net/people.h"

#include <grp.h>
#include <inttypes.h>
#include <pwd.h>
#include <search.h>

#include "base/alloc.h"
#include "base/number.h"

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

struct cached_name {
    uint32_t id;
    char *name;
};

static int by_id(const void *a, const void *b)
{
    return COMPARE(((const struct cached_name *)a)->id, ((const struct cached_name *)b)->id);
}

/* `cache` is a search tree. */
static const char *name_of(void **cache, uint32_t id, bool is_group)
{
    struct cached_name **found = tfind(&(struct cached_name){id}, cache, by_id);
    if (found)
        return (*found)->name;
    const struct passwd *user = is_group ? NULL : getpwuid(id);
    const struct group *group = is_group ? getgrgid(id) : NULL;
    struct cached_name *made = xmalloc(sizeof *made);
    made->id = id;
    made->name =
        user || group ? xstrdup(user ? user->pw_name : group->gr_name) : xasprintf("%" PRIu32, id);
    if (!tsearch(made, cache, by_id))
        abort();
    return made->name;
}

const char *people_user_name(uint32_t uid)
{
    static void *cache;
    return name_of(&cache, uid, false);
}

const char *people_group_name(uint32_t gid)
{
    static void *cache;
    return name_of(&cache, gid, true);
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
