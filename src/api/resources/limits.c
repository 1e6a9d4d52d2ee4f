#include "api/resources/limits.h"

#include <string.h>
#include <unistd.h>

#include "api/resources/arguments.h"
#include "api/resources/document.h"
#include "cli/calls.h"
#include "model/account.h"
#include "model/wire.h"
#include "net/people.h"

static const char *const scopes[ACCOUNT_SCOPES] = {"total", "each_user", "each_account", "each_job",
                                                   "least_for_a_job"};
static const char *const kinds[ACCOUNT_LIMIT_KINDS] = {
    "running_jobs", "queued_jobs", "cpus", "nodes", "memory_mib", "gpus", "cpu_minutes", "time_s"};

enum err_code limits_fetch(unsigned tables, struct arena *arena, AccountList **list,
                           struct err *err)
{
    ListAccounts asked = LIST_ACCOUNTS__INIT;
    asked.with_use = true;
    asked.without_accounts = !(tables & LIMITS_OF_ACCOUNTS);
    asked.without_named_members = !(tables & LIMITS_OF_MEMBERS);
    asked.without_users = !(tables & LIMITS_OF_USERS);
    return call_list_accounts_as(&asked, arena, list, err);
}

static json_t *use_json(const Limit *limit)
{
    if (limit->scope != LIMIT_SCOPE__IN_TOTAL && limit->scope != LIMIT_SCOPE__FOR_EACH_USER)
        return NULL;
    for (size_t i = 0; i < limit->n_uses; i++)
        if (!*limit->uses[i]->who || strcmp(limit->uses[i]->who, people_user_name(getuid())) == 0)
            return json_integer(limit->uses[i]->used);
    return json_integer(0);
}

void limits_add(json_t *row, Limit *const *limits, size_t count)
{
    json_t *list = json_object_get(row, "limits");
    list = list ? list : put_array(row, "limits");
    for (size_t i = 0; i < count; i++) {
        const Limit *limit = limits[i];
        if ((size_t)limit->scope >= COUNT_OF(scopes) || (size_t)limit->kind >= COUNT_OF(kinds))
            continue;
        json_t *item = add_object(list);
        put_text(item, "scope", scopes[limit->scope]);
        put_text(item, "kind", kinds[limit->kind]);
        put_count(item, "value", limit->value);
        put(item, "used", use_json(limit));
    }
}

json_t *limits_budget_json(const Budget *budget)
{
    if (!budget)
        return NULL;
    json_t *object = json_object();
    put_count(object, "cpu_s", budget->cpu_s);
    put_count(object, "spent_cpu_s", budget->spent_cpu_s);
    put_count(object, "promised_cpu_s", budget->promised_cpu_s);
    put_flag(object, "hard", budget->hard);
    put_instant(object, "period_start", budget->period_start_ms);
    put_instant(object, "period_end", budget->period_end_ms);
    return object;
}

/* `count` if it is not there, which the controller refuses. */
static size_t position_of(const json_t *word, const char *const *words, size_t count)
{
    size_t i = 0;
    while (i < count && strcmp(words[i], json_string_value(word)) != 0)
        i++;
    return i;
}

Limit **limits_read(const struct api_request *request, size_t *count)
{
    const json_t *list = argument(request, "limits");
    Limit **limits = NULL;
    *count = 0;
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *item = json_array_get(list, i);
        Limit *limit = wire_new(request->arena, &limit__descriptor);
        limit->scope = position_of(json_object_get(item, "scope"), scopes, COUNT_OF(scopes));
        limit->kind = position_of(json_object_get(item, "kind"), kinds, COUNT_OF(kinds));
        limit->value = json_integer_value(json_object_get(item, "value"));
        ARENA_PUSH(request->arena, limits, *count, limit);
    }
    return limits;
}

const Account *limits_find_account(const AccountList *list, const char *name)
{
    for (size_t i = 0; i < list->n_accounts; i++)
        if (strcasecmp(list->accounts[i]->name, name) == 0)
            return list->accounts[i];
    return NULL;
}
