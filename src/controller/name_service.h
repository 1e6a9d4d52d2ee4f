/* name_service.h - the system's users and groups, for worker threads. Every call blocks. */
#ifndef CONTROLLER_NAME_SERVICE_H
#define CONTROLLER_NAME_SERVICE_H

#include <grp.h>
#include <pwd.h>

#include "base/arena.h"
#include "base/strlist.h"

/* By name, or by number if that is NULL. *found lives in the arena, and is NULL if there is none.
 * The result is an error number if the service gave no answer, and else 0. */
int name_service_find_user(const char *name, uid_t uid, struct arena *arena, struct passwd **found);
int name_service_find_group(const char *name, gid_t gid, struct arena *arena, struct group **found);

/* With those whose primary group it is. */
void name_service_add_members(struct strlist *users, const char *group_name);

#endif
