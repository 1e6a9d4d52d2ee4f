/* me.c - who the caller is, as the system and the controller see them. */
#include <pwd.h>
#include <unistd.h>

#include "api/tables.h"
#include "net/client.h"
#include "net/people.h"
#include "sheet/unicode.h"

static json_t *list_of(char *const *words, size_t count)
{
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(list, unicode_json(words[i]));
    return list;
}

static enum err_code get_me(struct api_request *request, struct err *err)
{
    Reply *reply = NULL;
    TRY(client_ask(CALL__BODY_READ_STATION, NULL, request->arena, &reply, err));
    const Station *station = reply->station;
    const char *user = arena_strdup(request->arena, people_user_name(geteuid()));
    AUTO_STRLIST struct strlist groups = {0};
    people_groups_of(user, &groups);
    const struct passwd *entry = getpwuid(geteuid());
    return api_answer(request, 200,
                      json_pack("{so sI so so so so so so so}", "user", unicode_json(user), "uid",
                                (json_int_t)geteuid(), "groups",
                                list_of(groups.items, groups.count), "home",
                                unicode_json(entry ? entry->pw_dir : "/"), "shell",
                                unicode_json(entry ? entry->pw_shell : ""), "roles",
                                list_of(station->roles, station->n_roles), "condos",
                                list_of(station->condos, station->n_condos), "managed_condos",
                                list_of(station->managed_condos, station->n_managed_condos),
                                "cluster", unicode_json(station->cluster)));
}

const struct api_handler api_me_handlers[] = {
    {"get_me", get_me},
    {0},
};
