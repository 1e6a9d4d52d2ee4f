#include "people.h"

#include <string.h>

static char *const users[] = {"root", "alice", "bob", "carol", "dave"};
static char *const groups[] = {"even", "odd"};

char *name_of(enum who who)
{
    return users[who];
}

Owner identity_of(enum who who)
{
    Owner identity = OWNER__INIT;
    identity.uid = who;
    identity.gid = who % 2;
    identity.user_name = users[who];
    identity.group_name = groups[who % 2];
    identity.home = "/home";
    return identity;
}

enum roster_finding people_look_up(const char *name, bool is_group, uint32_t *id)
{
    for (*id = 0; *id < (is_group ? COUNT_OF(groups) : COUNT_OF(users)); ++*id)
        if (strcmp(name, (is_group ? groups : users)[*id]) == 0)
            return ROSTER_FOUND;
    return ROSTER_NO_SUCH_NAME;
}
