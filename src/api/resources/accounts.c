/* accounts.c - the lists of accounts, users, QOS and fair shares. */
#include <string.h>
#include <unistd.h>

#include "api/resources/document.h"
#include "api/resources/limits.h"
#include "api/resources/listing.h"
#include "api/tables.h"
#include "cli/calls.h"
#include "model/account.h"
#include "model/preemption.h"
#include "net/people.h"

static void describe_member(json_t *row, const Member *member)
{
    put(row, "name", document_marked_name(member->is_group ? "@" : "", member->name));
    put_count(row, "share", GREATER(member->share, 1));
    put_texts(row, "qos", member->qos, member->n_qos);
    put_text_if_any(row, "default_qos", member->default_qos);
    limits_add(row, member->limits, member->n_limits);
    put_flag(row, "in_site_file", member->declared);
}

struct account_row {
    const Account *account;
    Member **members;
    size_t member_count;
};

static json_t *describe_account(const void *rows, size_t index)
{
    const struct account_row *listed = (const struct account_row *)rows + index;
    const Account *account = listed->account;
    json_t *row = json_object();
    bool is_root = strcmp(account->name, ROOT_ACCOUNT) == 0;
    put_text(row, "name", account->name);
    put_text_if_any(row, "parent", *account->parent || is_root ? account->parent : ROOT_ACCOUNT);
    put_text_if_any(row, "description", account->description);
    put_text_if_any(row, "organization", account->organization);
    put_count(row, "share", GREATER(account->share, 1));
    put_flag(row, "opportunistic", account->opportunistic);
    put(row, "budget", limits_budget_json(account->budget));
    limits_add(row, account->limits, account->n_limits);
    put_texts(row, "qos", account->qos, account->n_qos);
    put_text_if_any(row, "default_qos", account->default_qos);
    put_texts(row, "coordinators", account->coordinators, account->n_coordinators);
    for (size_t i = 0; i < account->n_coordinator_groups; i++)
        json_array_append_new(json_object_get(row, "coordinators"),
                              document_marked_name("@", account->coordinator_groups[i]));
    put_flag(row, "in_site_file", account->declared);
    json_t *members = put_array(row, "members");
    for (size_t i = 0; i < listed->member_count; i++)
        describe_member(add_object(members), listed->members[i]);
    return row;
}

static enum err_code list_accounts(UNUSED const struct api_request *request,
                                   struct listing *listing, struct err *err)
{
    AccountList *list = NULL;
    TRY(limits_fetch(LIMITS_OF_ACCOUNTS | LIMITS_OF_MEMBERS, &listing->arena, &list, err));
    struct account_row *rows = arena_alloc(&listing->arena, list->n_accounts * sizeof *rows);
    /* The members come in the order of their accounts. */
    for (size_t i = 0, next = 0; i < list->n_accounts; i++) {
        size_t first = next;
        while (next < list->n_members &&
               strcmp(list->members[next]->account, list->accounts[i]->name) == 0)
            next++;
        rows[i] = (struct account_row){list->accounts[i],
                                       next > first ? &list->members[first] : NULL, next - first};
    }
    listing->rows = (struct listing_rows){rows, list->n_accounts, describe_account};
    return ERR_NONE;
}

static json_t *describe_user(const void *list, size_t index)
{
    const User *user = ((const AccountList *)list)->users[index];
    json_t *row = json_object();
    put_text(row, "name", user->name);
    put_text_if_any(row, "default_account", user->default_account);
    limits_add(row, user->limits, user->n_limits);
    put_flag(row, "in_site_file", user->declared);
    return row;
}

static enum err_code list_users(UNUSED const struct api_request *request, struct listing *listing,
                                struct err *err)
{
    AccountList *list = NULL;
    TRY(limits_fetch(LIMITS_OF_USERS, &listing->arena, &list, err));
    listing->rows = (struct listing_rows){list, list->n_users, describe_user};
    return ERR_NONE;
}

static json_t *describe_qos(const void *list, size_t index)
{
    const Qos *qos = ((const AccountList *)list)->qos[index];
    json_t *row = json_object();
    put_text(row, "name", qos->name);
    put_text_if_any(row, "description", qos->description);
    put_count(row, "priority", qos->priority);
    put(row, "usage_factor", json_real(qos->has_usage_factor ? qos->usage_factor : 1));
    put_texts(row, "preempts", qos->preempts, qos->n_preempts);
    put_text(row, "preempt", preempt_mode_name(qos->preempt_mode));
    put_count(row, "min_run_s", qos->min_run_s);
    put_count(row, "grace_s", qos->grace_s);
    limits_add(row, qos->limits, qos->n_limits);
    put_flag(row, "in_site_file", qos->declared);
    return row;
}

static enum err_code list_qos(UNUSED const struct api_request *request, struct listing *listing,
                              struct err *err)
{
    AccountList *list = NULL;
    TRY(limits_fetch(0, &listing->arena, &list, err));
    listing->rows = (struct listing_rows){list, list->n_qos, describe_qos};
    return ERR_NONE;
}

static json_t *describe_share(const void *shares, size_t index)
{
    const FairShare *share = ((FairShare *const *)shares)[index];
    json_t *row = json_object();
    put_text(row, "account", share->account);
    put_text_if_any(row, "user", share->user);
    put_count(row, "depth", share->depth);
    put_count(row, "shares", share->raw_shares);
    put(row, "share", json_real(share->norm_shares));
    put(row, "usage_cpu_s", json_real(share->raw_usage));
    put(row, "usage", json_real(share->effective_usage));
    put(row, "fair_share", *share->user ? json_real(share->fair_share) : NULL);
    put_flag(row, "opportunistic", share->opportunistic);
    put_flag(row, "over_share", share->over_share);
    put_count(row, "running_jobs", (int64_t)share->running_jobs);
    put_count(row, "queued_jobs", (int64_t)share->queued_jobs);
    return row;
}

static enum err_code list_shares(const struct api_request *request, struct listing *listing,
                                 struct err *err)
{
    const char *account = api_text(request, "account");
    const char *user = api_text(request, "user");
    if (user && api_flag(request, "mine"))
        return err_set(err, ERR_INVALID, "give one of mine and user");
    user = api_flag(request, "mine") ? people_user_name(getuid()) : user;
    ListAccounts asked = LIST_ACCOUNTS__INIT;
    asked.with_shares = asked.without_accounts = asked.without_users = true;
    asked.shares_of_user = arena_strdup(&listing->arena, user ? user : "");
    asked.shares_of_account = arena_strdup(&listing->arena, account ? account : "");
    AccountList *list = NULL;
    TRY(call_list_accounts_as(&asked, &listing->arena, &list, err));
    size_t kept = 0;
    for (size_t i = 0; i < list->n_shares; i++) {
        FairShare *share = list->shares[i];
        if ((!user || strcmp(user, share->user) == 0) &&
            (!account || strcasecmp(account, share->account) == 0))
            list->shares[kept++] = share;
    }
    listing->rows = (struct listing_rows){list->shares, kept, describe_share};
    return ERR_NONE;
}

const struct api_handler api_account_handlers[] = {
    {"list_accounts", LISTING(list_accounts)},
    {"list_users", LISTING(list_users)},
    {"list_qos", LISTING(list_qos)},
    {"list_shares", LISTING(list_shares)},
    {0},
};
