#include "core/accounts/account_changes.h"

#include <inttypes.h>
#include <string.h>

#include "core/accounts/account_editor.h"
#include "core/accounts/associations.h"
#include "core/accounts/regraft.h"
#include "core/accounts/usage.h"
#include "core/jobs/terms.h"
#include "model/account.h"
#include "model/job.h"

enum {
    MOST_CHANGES = 10000
};

static bool lacks_qos(const struct registry *registry, const struct contract *contract)
{
    return contract->qos && !registry_qos(registry, contract->qos->name);
}

/* The caller owns the set. */
static GHashTable *find_broken_contracts(const struct account_editor *editor)
{
    GHashTable *broken = g_hash_table_new(NULL, NULL);
    GHashTableIter each;
    g_hash_table_iter_init(&each, editor->core->accounting->associations->all);
    for (void *item = NULL; g_hash_table_iter_next(&each, NULL, &item);) {
        const struct association *association = item;
        struct contract *contract = association->unfinished > 0 ? association->contracts : NULL;
        for (; contract; contract = contract->next)
            if (lacks_qos(editor->registry, contract) ||
                !registry_account(editor->registry, association->stored.account))
                g_hash_table_add(broken, contract);
    }
    return broken;
}

static enum err_code check_nothing_in_use_is_gone(const struct account_editor *editor,
                                                  struct err *err)
{
    g_autoptr(GHashTable) broken = find_broken_contracts(editor);
    if (g_hash_table_size(broken) == 0)
        return ERR_NONE;
    JOBS_FOR_EACH (job, &editor->core->jobs) {
        const struct contract *contract = job->contract;
        if (job_state_is_final(job->record.state) || !g_hash_table_contains(broken, contract))
            continue;
        bool is_qos = lacks_qos(editor->registry, contract);
        return err_set(err, ERR_INVALID,
                       "job %" PRIu64 " has the %s %s; cancel it or let it end first",
                       job->record.id, is_qos ? "QOS" : "account",
                       is_qos ? contract->qos->name : contract->association->stored.account);
    }
    return ERR_NONE;
}

static enum err_code check_places(const struct account_editor *editor, struct err *err)
{
    g_autoptr(GPtrArray) accounts = registry_list(editor->registry, RECORD_ACCOUNT);
    for (guint i = 0; i < accounts->len; i++)
        TRY(account_editor_check_place(editor, accounts->pdata[i], err));
    return ERR_NONE;
}

static enum err_code make_changes(struct account_editor *editor, const ChangeAccounts *asked,
                                  struct err *err)
{
    if (asked->n_changes > MOST_CHANGES)
        return err_set(err, ERR_TOO_BIG, "one request may make at most %d changes", MOST_CHANGES);
    for (size_t i = 0; i < asked->n_changes; i++)
        TRY(account_editor_apply(editor, asked->changes[i], err));
    if (registry_stored_count(editor->registry) > ACCOUNT_MOST_RECORDS)
        return err_set(err, ERR_TOO_BIG, "the limit is %d accounts, members, users and QOS in all",
                       ACCOUNT_MOST_RECORDS);
    bool removes = false;
    for (size_t i = 0; i < asked->n_changes; i++)
        removes = removes || asked->changes[i]->verb == ACCOUNT_VERB__REMOVE_RECORD;
    if (editor->has_moved_account)
        TRY(check_places(editor, err));
    return removes ? check_nothing_in_use_is_gone(editor, err) : ERR_NONE;
}

/* One user's in the account itself, or everyone's in its subtree. */
static void reset_usage(const struct account_editor *editor, const struct usage_sequel *reset)
{
    g_autoptr(GPtrArray) accounts = registry_list(editor->registry, RECORD_ACCOUNT);
    for (guint i = 0; i < accounts->len; i++) {
        const Account *account = accounts->pdata[i];
        const Account *above = account;
        while (above && strcmp(above->name, reset->account) != 0)
            above = reset->user ? NULL : registry_parent(editor->registry, above);
        if (above)
            usage_reset(editor->core, account->name, reset->user);
    }
}

static void put_in_force(struct account_editor *editor)
{
    struct core *core = editor->core;
    for (size_t i = 0; i < editor->sequel_count; i++)
        if (editor->sequels[i].heir)
            usage_settle(core, editor->sequels[i].account);
    struct regraft *regraft = regraft_begin(core, editor->sequels, editor->sequel_count);
    registry_commit(editor->registry, &core->changes);
    for (size_t i = 0; i < editor->sequel_count; i++) {
        const struct usage_sequel *sequel = &editor->sequels[i];
        if (sequel->heir)
            usage_bequeath(core, sequel->account, sequel->heir);
        else
            reset_usage(editor, sequel);
    }
    regraft_end(core, regraft);
}

static void log_change(const struct account_editor *editor, const AccountChange *change)
{
    static const char *const verbs[] = {"added", "changed", "removed"};
    AUTO_BUF struct buf what = {0};
    if (change->account)
        buf_printf(&what, "account %s", change->account->name);
    else if (change->member)
        buf_printf(&what, "member %s of %s", change->member->name, change->member->account);
    else if (change->user)
        buf_printf(&what, "user %s", change->user->name);
    else
        buf_printf(&what, "QOS %s", change->qos->name);
    core_log(editor->core, LOG_LEVEL_INFO, 0, "%s %s the %s", editor->caller->identity->user_name,
             verbs[change->verb], what.data);
}

enum err_code account_changes_apply(struct core *core, const struct caller *caller,
                                    const ChangeAccounts *asked, struct err *err)
{
    accounting_tree(core);
    struct account_editor editor = {core, core->accounting->registry, caller};
    enum err_code code = make_changes(&editor, asked, err);
    if (code)
        registry_roll_back(editor.registry);
    else
        put_in_force(&editor);
    for (size_t i = 0; !code && i < asked->n_changes; i++)
        log_change(&editor, asked->changes[i]);
    arena_free(&editor.arena);
    return code;
}
