/* entitlements.c - where the caller may submit, and the limits that bind them there. */
#include <string.h>

#include "api/resources/cluster.h"
#include "api/resources/document.h"
#include "api/resources/limits.h"
#include "api/tables.h"
#include "base/strlist.h"
#include "cli/calls.h"
#include "model/account.h"

static void add_partitions(json_t *rows, const Entitlements *open, const ClusterInfo *cluster,
                           const AccountList *list)
{
    for (size_t i = 0; i < cluster->n_partitions; i++) {
        const PartitionInfo *partition = cluster->partitions[i];
        if (!strings_contain(open->partitions, open->n_partitions, partition->name))
            continue;
        json_t *row = cluster_describe_partition(cluster, partition);
        json_array_append_new(rows, row);
        put_array(row, "limits");
        for (size_t n = 0; n < list->n_partitions; n++)
            if (strcmp(list->partitions[n]->name, partition->name) == 0)
                limits_add(row, list->partitions[n]->limits, list->partitions[n]->n_limits);
    }
}

static const Account *parent_of(const AccountList *list, const Account *account)
{
    if (strcmp(account->name, ROOT_ACCOUNT) == 0)
        return NULL;
    return limits_find_account(list, *account->parent ? account->parent : ROOT_ACCOUNT);
}

static void describe_account(json_t *row, const OpenAccount *open, const AccountList *list)
{
    put_text(row, "name", open->name);
    put_flag(row, "default", open->is_default);
    put_texts(row, "qos", open->qos, open->n_qos);
    put_text_if_any(row, "default_qos", open->n_qos ? open->qos[0] : NULL);
    put_array(row, "limits");
    for (size_t i = 0; i < list->n_members; i++) {
        const Member *member = list->members[i];
        if (strcmp(member->account, open->name) == 0 && strcmp(member->name, open->member) == 0 &&
            member->is_group == open->member_is_group)
            limits_add(row, member->limits, member->n_limits);
    }
    const Budget *budget = NULL;
    for (const Account *account = limits_find_account(list, open->name); account;
         account = parent_of(list, account)) {
        limits_add(row, account->limits, account->n_limits);
        budget = budget ? budget : account->budget;
    }
    put(row, "budget", limits_budget_json(budget));
}

static bool may_use(const Entitlements *open, const Qos *qos)
{
    for (size_t i = 0; i < open->n_accounts; i++)
        if (strings_contain(open->accounts[i]->qos, open->accounts[i]->n_qos, qos->name))
            return true;
    return false;
}

static void add_qos(json_t *rows, const Entitlements *open, const AccountList *list)
{
    for (size_t i = 0; i < list->n_qos; i++) {
        const Qos *qos = list->qos[i];
        if (!may_use(open, qos))
            continue;
        json_t *row = add_object(rows);
        put_text(row, "name", qos->name);
        put_text_if_any(row, "description", qos->description);
        put_count(row, "priority", qos->priority);
        limits_add(row, qos->limits, qos->n_limits);
    }
}

static void add_own_limits(json_t *answer, const Entitlements *open, const AccountList *list)
{
    put_array(answer, "limits");
    for (size_t i = 0; i < list->n_users; i++)
        if (strcmp(list->users[i]->name, open->user) == 0)
            limits_add(answer, list->users[i]->limits, list->users[i]->n_limits);
    const Account *root = open->has_accounts ? NULL : limits_find_account(list, ROOT_ACCOUNT);
    if (root)
        limits_add(answer, root->limits, root->n_limits);
}

static enum err_code get_entitlements(struct api_request *request, struct err *err)
{
    Reply *reply = NULL;
    ClusterInfo *cluster = NULL;
    AccountList *list = NULL;
    TRY(client_ask(CALL__BODY_LIST_ENTITLEMENTS, NULL, request->arena, &reply, err));
    TRY(call_list_cluster(request->arena, &cluster, err));
    TRY(limits_fetch(LIMITS_OF_ACCOUNTS | LIMITS_OF_MEMBERS | LIMITS_OF_USERS, request->arena,
                     &list, err));
    const Entitlements *open = reply->entitlements;
    const char *refusal = open->refusal;
    if (!*refusal && open->n_partitions == 0)
        refusal = "no partition is open to you";

    json_t *answer = json_object();
    put_flag(answer, "may_submit", !*refusal);
    put_text_if_any(answer, "refusal", refusal);
    add_partitions(put_array(answer, "partitions"), open, cluster, list);
    json_t *accounts = put_array(answer, "accounts");
    for (size_t i = 0; open->has_accounts && i < open->n_accounts; i++)
        describe_account(add_object(accounts), open->accounts[i], list);
    add_qos(put_array(answer, "qos"), open, list);
    add_own_limits(answer, open, list);
    return api_answer(request, STATUS_OK, answer);
}

const struct api_handler api_entitlement_handlers[] = {
    {"get_entitlements", get_entitlements},
    {0},
};
