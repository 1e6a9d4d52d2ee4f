/* me.c - who the caller is, as the system and the controller see them. */
#include <pwd.h>
#include <unistd.h>

#include "api/resources/document.h"
#include "api/tables.h"
#include "net/client.h"
#include "net/people.h"

static enum err_code get_me(struct api_request *request, struct err *err)
{
    Reply *reply = NULL;
    TRY(client_ask(CALL__BODY_READ_CALLER_ROLES, NULL, request->arena, &reply, err));
    const CallerRoles *caller_roles = reply->caller_roles;
    const char *user = arena_strdup(request->arena, people_user_name(geteuid()));
    AUTO_STRLIST struct strlist groups = {0};
    people_groups_of(user, &groups);
    const struct passwd *entry = getpwuid(geteuid());
    json_t *me = json_object();
    put_text(me, "user", user);
    put_count(me, "uid", geteuid());
    put_texts(me, "groups", groups.items, groups.count);
    put_text(me, "home", entry ? entry->pw_dir : "/");
    put_text(me, "shell", entry ? entry->pw_shell : "");
    put_texts(me, "roles", caller_roles->roles, caller_roles->n_roles);
    put_texts(me, "condos", caller_roles->condos, caller_roles->n_condos);
    put_texts(me, "managed_condos", caller_roles->managed_condos, caller_roles->n_managed_condos);
    put_text(me, "cluster", caller_roles->cluster);
    return api_answer(request, STATUS_OK, me);
}

const struct api_handler api_me_handlers[] = {
    {"get_me", get_me},
    {0},
};
