#include "core/accounts/account_editor.h"

#include <string.h>

#include "base/strlist.h"
#include "core/access/permission.h"
#include "core/accounts/account_fields.h"
#include "core/accounts/accounting.h"
#include "model/account.h"
#include "model/preemption.h"
#include "model/wire.h"

enum {
    MOST_FIELDS = 64
};

static bool is_adding(const struct account_editor *editor)
{
    return editor->change->verb == ACCOUNT_VERB__ADD_RECORD;
}

static bool is_removing(const struct account_editor *editor)
{
    return editor->change->verb == ACCOUNT_VERB__REMOVE_RECORD;
}

static bool is_staff(const struct account_editor *editor)
{
    return permission_allows(editor->caller, OPERATION_CHANGE_ALLOCATION, NULL);
}

static enum err_code check_staff(const struct account_editor *editor, struct err *err)
{
    return permission_check(editor->caller, OPERATION_CHANGE_ALLOCATION, NULL, err);
}

/* The roster does not know the accounts that this very call has made. */
static bool manages(const struct account_editor *editor, const Account *account)
{
    for (; account; account = registry_parent(editor->registry, account))
        if (permission_allows_in_account(editor->caller, OPERATION_MANAGE_ACCOUNT, account->name))
            return true;
    return false;
}

static enum err_code check_manages(const struct account_editor *editor, const Account *account,
                                   struct err *err)
{
    if (manages(editor, account) ||
        !permission_check(editor->caller, OPERATION_MANAGE_ACCOUNT, NULL, err))
        return ERR_NONE;
    return err_prefix(err, "the account %s", account ? account->name : ROOT_ACCOUNT);
}

static enum err_code check_undeclared(bool declared, const char *kind, const char *name,
                                      struct err *err)
{
    if (!declared)
        return ERR_NONE;
    return err_set(err, ERR_DENIED,
                   "the site file declares the %s %s, so no command may change it; edit the file "
                   "and reload",
                   kind, name);
}

static enum err_code refuse_twin(const char *kind, const char *name, struct err *err)
{
    return err_set(err, ERR_EXISTS, "the %s %s exists already", kind, name);
}

static bool sets_only(const AccountChange *change, size_t limit_count, AccountField one,
                      AccountField other)
{
    for (size_t i = 0; i < change->n_fields; i++)
        if (change->fields[i] != one && change->fields[i] != other)
            return false;
    return change->verb == ACCOUNT_VERB__MODIFY_RECORD && limit_count == 0;
}

/* Whether there is no more to the change than that. */
static enum err_code note_reset(struct account_editor *editor, const char *account,
                                const char *user, size_t limit_count, bool *is_all, struct err *err)
{
    const AccountChange *change = editor->change;
    *is_all = change->n_fields > 0 && sets_only(change, limit_count, ACCOUNT_FIELD__RESET_USAGE,
                                                ACCOUNT_FIELD__RESET_USAGE);
    for (size_t i = 0; i < change->n_fields; i++) {
        if (change->fields[i] != ACCOUNT_FIELD__RESET_USAGE)
            continue;
        struct usage_sequel reset = {arena_strdup(&editor->arena, account), NULL, user};
        ARENA_PUSH(&editor->arena, editor->sequels, editor->sequel_count, reset);
        return check_staff(editor, err);
    }
    return ERR_NONE;
}

static enum err_code fill(struct account_editor *editor, enum record_kind kind, void *record,
                          const void *given, struct qos_choice qos, struct err *err)
{
    struct record_draft draft = {editor->registry, &editor->arena, kind, record, given, qos};
    const AccountChange *change = editor->change;
    if (is_adding(editor))
        TRY(account_fields_take_all(&draft, err));
    for (size_t i = 0; !is_adding(editor) && i < change->n_fields; i++)
        if (change->fields[i] != ACCOUNT_FIELD__RESET_USAGE || kind >= RECORD_USER)
            TRY(account_fields_take(&draft, change->fields[i], err));
    return account_fields_take_limits(&draft, err);
}

static bool holds_qos(const struct account_editor *editor, const Account *account, const char *name)
{
    for (; manages(editor, account); account = registry_parent(editor->registry, account)) {
        struct qos_choice held = registry_qos_choice(editor->registry, account, NULL);
        if (qos_choice_has(&held, name))
            return true;
    }
    return false;
}

/* Limits and shares need no such check: those above a coordinator bind whatever is set below. */
static enum err_code check_grants(const struct account_editor *editor, const Account *above,
                                  const struct qos_choice *before, const struct qos_choice *after,
                                  struct err *err)
{
    for (size_t i = 0; !is_staff(editor) && i <= after->count; i++) {
        const char *name = i < after->count ? after->names[i] : after->usual;
        if (!qos_choice_has(before, name) && !holds_qos(editor, above, name))
            return err_set(err, ERR_DENIED,
                           "a coordinator may grant only a QOS that their own account has, and it "
                           "does not have %s",
                           name);
    }
    return ERR_NONE;
}

static enum err_code fold_name(struct account_editor *editor, const char *given, char **name,
                               struct err *err)
{
    g_autofree char *folded = g_ascii_strdown(given, -1);
    *name = arena_strdup(&editor->arena, folded);
    return site_check_name(given, err);
}

static void drop_members(struct account_editor *editor, const char *account)
{
    g_autoptr(GPtrArray) members = registry_members_of(editor->registry, account);
    for (guint i = 0; i < members->len; i++)
        registry_drop(editor->registry, RECORD_MEMBER, members->pdata[i]);
}

static enum err_code remove_account(struct account_editor *editor, const Account *account,
                                    struct err *err)
{
    const Account *parent = registry_parent(editor->registry, account);
    if (!parent)
        return err_set(err, ERR_INVALID, "the account root cannot be removed");
    g_autoptr(GPtrArray) all = registry_list(editor->registry, RECORD_ACCOUNT);
    for (guint i = 0; i < all->len; i++)
        if (strcmp(((const Account *)all->pdata[i])->parent, account->name) == 0)
            return err_set(err, ERR_INVALID,
                           "the account %s has %s under it; move or remove that first",
                           account->name, ((const Account *)all->pdata[i])->name);
    struct usage_sequel bequest = {arena_strdup(&editor->arena, account->name),
                                   arena_strdup(&editor->arena, parent->name)};
    ARENA_PUSH(&editor->arena, editor->sequels, editor->sequel_count, bequest);
    drop_members(editor, account->name);
    registry_drop(editor->registry, RECORD_ACCOUNT, account);
    return ERR_NONE;
}

enum err_code account_editor_check_place(const struct account_editor *editor,
                                         const Account *account, struct err *err)
{
    const Account *above = registry_parent(editor->registry, account);
    if (!above && *account->parent)
        return err_set(err, ERR_INVALID, "root is the top of the tree, and has no parent");
    for (size_t depth = 1; above; above = registry_parent(editor->registry, above), depth++) {
        if (strcmp(above->name, account->name) == 0)
            return err_set(err, ERR_INVALID, "the account %s cannot be put under itself",
                           account->name);
        if (depth > ACCOUNT_MOST_DEPTH)
            return err_set(err, ERR_TOO_BIG, "the limit is %d levels of accounts",
                           ACCOUNT_MOST_DEPTH);
    }
    return ERR_NONE;
}

/* An account's share, limits and QOS are for those above it to set. */
static enum err_code put_account(struct account_editor *editor, const Account *old,
                                 Account *account, struct err *err)
{
    const AccountChange *change = editor->change;
    const struct registry *registry = editor->registry;
    struct qos_choice before = registry_qos_choice(registry, old ? old : account, NULL);
    TRY(fill(editor, RECORD_ACCOUNT, account, change->account, before, err));
    TRY(account_editor_check_place(editor, account, err));
    const Account *parent = registry_parent(registry, account);
    if (sets_only(change, change->account->n_limits, ACCOUNT_FIELD__ADD_COORDINATORS,
                  ACCOUNT_FIELD__DROP_COORDINATORS)) {
        TRY(check_manages(editor, old, err));
    } else {
        if (old)
            TRY(check_manages(editor, registry_parent(registry, old), err));
        TRY(check_manages(editor, parent, err));
        if (!old)
            before = registry_qos_choice(registry, parent, NULL);
        struct qos_choice after = registry_qos_choice(registry, account, NULL);
        TRY(check_grants(editor, parent, &before, &after, err));
    }
    if (!old)
        drop_members(editor, account->name); /* of one that the site file once had */
    editor->has_moved_account |= old && strcmp(old->parent, account->parent) != 0;
    registry_put(editor->registry, RECORD_ACCOUNT, account);
    return ERR_NONE;
}

static enum err_code change_account(struct account_editor *editor, const Account *given,
                                    struct err *err)
{
    const Account *old = registry_account(editor->registry, given->name);
    if (is_adding(editor)) {
        if (old)
            return refuse_twin("account", old->name, err);
        Account *account = wire_new(&editor->arena, &account__descriptor);
        TRY(fold_name(editor, given->name, &account->name, err));
        return put_account(editor, NULL, account, err);
    }
    bool is_done = false;
    TRY(account_fields_find_account(editor->registry, given->name, &old, err));
    TRY(note_reset(editor, old->name, NULL, given->n_limits, &is_done, err));
    if (is_done)
        return ERR_NONE;
    TRY(check_undeclared(old->declared, "account", old->name, err));
    if (!is_removing(editor))
        return put_account(editor, old, wire_copy(&editor->arena, old), err);
    TRY(check_manages(editor, registry_parent(editor->registry, old), err));
    return remove_account(editor, old, err);
}

static enum err_code change_member(struct account_editor *editor, const Member *given,
                                   struct err *err)
{
    struct registry *registry = editor->registry;
    const Account *account = NULL;
    bool is_done = false;
    TRY(site_check_text(given->name, err));
    TRY(account_fields_find_account(registry, given->account, &account, err));
    TRY(check_manages(editor, account, err));
    if (!given->is_group)
        TRY(note_reset(editor, account->name, given->name, given->n_limits, &is_done, err));
    if (is_done)
        return ERR_NONE;
    const Member *old = registry_member(registry, account->name, given->name, given->is_group);
    const char *name = arena_printf(&editor->arena, "%s of %s", given->name, account->name);
    if (old && is_adding(editor))
        return refuse_twin("member", name, err);
    if (!old && !is_adding(editor))
        return err_set(err, ERR_BAD_ACCOUNT, "the account %s has no member %.100s", account->name,
                       given->name);
    TRY(check_undeclared(old && old->declared, "member", name, err));
    if (is_removing(editor)) {
        registry_drop(registry, RECORD_MEMBER, old);
        return ERR_NONE;
    }
    Member *member =
        old ? wire_copy(&editor->arena, old) : wire_new(&editor->arena, &member__descriptor);
    member->account = account->name;
    member->name = given->name;
    member->is_group = given->is_group;
    struct qos_choice before = registry_qos_choice(registry, account, old);
    TRY(fill(editor, RECORD_MEMBER, member, given, before, err));
    struct qos_choice after = registry_qos_choice(registry, account, member);
    TRY(check_grants(editor, account, &before, &after, err));
    registry_put(registry, RECORD_MEMBER, member);
    return ERR_NONE;
}

static enum err_code remove_user(struct account_editor *editor, const char *name, const User *old,
                                 struct err *err)
{
    TRY(check_staff(editor, err));
    bool found = old != NULL;
    g_autoptr(GPtrArray) accounts = registry_list(editor->registry, RECORD_ACCOUNT);
    for (guint i = 0; i < accounts->len; i++) {
        const Member *member = registry_member(
            editor->registry, ((const Account *)accounts->pdata[i])->name, name, false);
        if (!member)
            continue;
        found = true;
        TRY(check_undeclared(member->declared, "member",
                             arena_printf(&editor->arena, "%s of %s", name, member->account), err));
        registry_drop(editor->registry, RECORD_MEMBER, member);
    }
    if (old)
        registry_drop(editor->registry, RECORD_USER, old);
    return found ? ERR_NONE : err_set(err, ERR_BAD_ACCOUNT, "there is no user '%.100s'", name);
}

/* A coordinator may not draw a user's jobs away from an account that is not theirs. */
static enum err_code check_may_set_default(const struct account_editor *editor, const User *old,
                                           const User *user, struct err *err)
{
    if (strcmp(user->name, editor->caller->identity->user_name) == 0)
        return permission_check(editor->caller, OPERATION_CHOOSE_OWN_ACCOUNT, NULL, err);
    const struct branch *home =
        g_hash_table_lookup(accounting_tree(editor->core)->homes, user->name);
    const Account *before = old ? registry_account(editor->registry, old->default_account) : NULL;
    if (!before && home)
        before = registry_account(editor->registry, home->record->name);
    if (before)
        TRY(check_manages(editor, before, err));
    return check_manages(editor, registry_account(editor->registry, user->default_account), err);
}

static enum err_code change_user(struct account_editor *editor, const User *given, struct err *err)
{
    TRY(site_check_text(given->name, err));
    const User *old = registry_user(editor->registry, given->name);
    if (old && is_adding(editor))
        return refuse_twin("user", old->name, err);
    TRY(check_undeclared(old && old->declared, "user", given->name, err));
    if (is_removing(editor))
        return remove_user(editor, given->name, old, err);
    User *user = old ? wire_copy(&editor->arena, old) : wire_new(&editor->arena, &user__descriptor);
    user->name = given->name;
    TRY(fill(editor, RECORD_USER, user, given, (struct qos_choice){0}, err));
    TRY(given->n_limits ? check_staff(editor, err) : check_may_set_default(editor, old, user, err));
    registry_put(editor->registry, RECORD_USER, user);
    return ERR_NONE;
}

/* Takes it out of a copy of a list. One that is left empty would inherit a wider one. */
static enum err_code strike_qos(const char *name, char **names, size_t *count, const char *usual,
                                const char *account, struct err *err)
{
    if (strcmp(usual, name) == 0 || (*count == 1 && strcmp(names[0], name) == 0))
        return err_set(err, ERR_BAD_QOS,
                       "the QOS %s is the default, or the only one, of the account %s or a member "
                       "of it; change that first",
                       name, account);
    size_t kept = 0;
    for (size_t i = 0; i < *count; i++)
        if (strcmp(names[i], name) != 0)
            names[kept++] = names[i];
    *count = kept;
    return ERR_NONE;
}

static bool names_qos(const char *name, char *const *names, size_t count, const char *usual)
{
    return strcmp(usual, name) == 0 || strings_contain(names, count, name);
}

static enum err_code remove_qos(struct account_editor *editor, const Qos *qos, struct err *err)
{
    if (strcmp(qos->name, NORMAL_QOS) == 0)
        return err_set(err, ERR_BAD_QOS, "the QOS normal cannot be removed");
    g_autoptr(GPtrArray) accounts = registry_list(editor->registry, RECORD_ACCOUNT);
    g_autoptr(GPtrArray) members = registry_list(editor->registry, RECORD_MEMBER);
    for (guint i = 0; i < accounts->len; i++) {
        Account *account = accounts->pdata[i];
        if (!names_qos(qos->name, account->qos, account->n_qos, account->default_qos))
            continue;
        account = wire_copy(&editor->arena, account);
        TRY(strike_qos(qos->name, account->qos, &account->n_qos, account->default_qos,
                       account->name, err));
        registry_put(editor->registry, RECORD_ACCOUNT, account);
    }
    for (guint i = 0; i < members->len; i++) {
        Member *member = members->pdata[i];
        if (!names_qos(qos->name, member->qos, member->n_qos, member->default_qos))
            continue;
        member = wire_copy(&editor->arena, member);
        TRY(strike_qos(qos->name, member->qos, &member->n_qos, member->default_qos, member->account,
                       err));
        registry_put(editor->registry, RECORD_MEMBER, member);
    }
    g_autoptr(GPtrArray) all = registry_list(editor->registry, RECORD_QOS);
    for (guint i = 0; i < all->len; i++) {
        const Qos *other = all->pdata[i];
        if (other != qos && strings_contain(other->preempts, other->n_preempts, qos->name))
            return err_set(err, ERR_BAD_QOS, "the QOS %s preempts %s; change that first",
                           other->name, qos->name);
    }
    registry_drop(editor->registry, RECORD_QOS, qos);
    return ERR_NONE;
}

static enum err_code change_qos(struct account_editor *editor, const Qos *given, struct err *err)
{
    TRY(check_staff(editor, err));
    const Qos *old = registry_qos(editor->registry, given->name);
    if (old && is_adding(editor))
        return refuse_twin("QOS", old->name, err);
    Qos *qos = wire_new(&editor->arena, &qos__descriptor);
    if (is_adding(editor)) {
        TRY(fold_name(editor, given->name, &qos->name, err));
    } else {
        TRY(account_fields_find_qos(editor->registry, given->name, &old, err));
        TRY(check_undeclared(old->declared, "QOS", old->name, err));
        if (is_removing(editor))
            return remove_qos(editor, old, err);
        qos = wire_copy(&editor->arena, old);
    }
    TRY(fill(editor, RECORD_QOS, qos, given, (struct qos_choice){0}, err));
    registry_put(editor->registry, RECORD_QOS, qos);
    if (given->n_preempts == 0)
        return ERR_NONE;
    g_autoptr(GPtrArray) all = registry_list(editor->registry, RECORD_QOS);
    return preemption_check_order((Qos *const *)all->pdata, all->len, err);
}

enum err_code account_editor_apply(struct account_editor *editor, const AccountChange *change,
                                   struct err *err)
{
    editor->change = change;
    if ((unsigned)change->verb > ACCOUNT_VERB__REMOVE_RECORD || change->n_fields > MOST_FIELDS ||
        !!change->account + !!change->member + !!change->user + !!change->qos != 1)
        return err_set(err, ERR_UNSUPPORTED, "the controller does not know this kind of change");
    if (change->account)
        return change_account(editor, change->account, err);
    if (change->member)
        return change_member(editor, change->member, err);
    return change->user ? change_user(editor, change->user, err)
                        : change_qos(editor, change->qos, err);
}
