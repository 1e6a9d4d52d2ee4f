#include "net/portal_user.h"

#include <grp.h>
#include <pwd.h>

#include "base/nobody.h"

#define USUAL_NAME "drover-portal"

enum {
    NAMELESS_ID = 65531, /* above those that useradd and systemd give out */
};

static bool is_nameless_free(void)
{
    return !getpwuid(NAMELESS_ID) && !getgrgid(NAMELESS_ID);
}

enum err_code portal_user_find(const char *name, uint32_t *uid, uint32_t *gid, struct err *err)
{
    if (!*name && !getpwnam(USUAL_NAME) && is_nameless_free()) {
        *uid = *gid = NAMELESS_ID;
        return ERR_NONE;
    }
    name = *name ? name : USUAL_NAME;
    const struct passwd *entry = getpwnam(name);
    if (!entry)
        return err_set(err, ERR_INVALID, "there is no user '%s' for the portal to run as", name);
    if (entry->pw_uid == 0 || entry->pw_uid == NOBODY_ID)
        return err_set(err, ERR_INVALID, "the portal must not run as %s, whom other services share",
                       name);
    *uid = entry->pw_uid;
    *gid = entry->pw_gid;
    return ERR_NONE;
}

/* The usual user may have been made since the portal started. */
bool portal_user_is(const char *name, uint32_t uid)
{
    if (!*name && uid == NAMELESS_ID)
        return is_nameless_free();
    uint32_t wanted = 0;
    uint32_t gid = 0;
    struct err err;
    return !portal_user_find(name, &wanted, &gid, &err) && uid == wanted;
}
