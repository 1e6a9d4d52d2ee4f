/* QOS, the account tree with its members, and what holds for single users. */
#include <string.h>

#include "model/account.h"
#include "model/preemption.h"
#include "model/wire.h"
#include "site/sections.h"
#include "site/values.h"

#define SHARE .least = 1, .most = ACCOUNT_MOST_SHARE
#define QOS_NAMES .check = site_check_name, .separators = ", "

/* Commands take the names of accounts and QOS in any case. */
static void fold(char *name)
{
    for (char *at = name; *at; at++)
        *at = g_ascii_tolower(*at);
}

static enum err_code read_folded_name(struct reader *reader, const struct value *value, void *field,
                                      struct err *err)
{
    TRY(value_read_name(reader, value, field, err));
    fold(*(char **)field);
    return ERR_NONE;
}

/* Into a LIST_FIELD. */
static enum err_code read_folded_names(struct reader *reader, const struct value *value,
                                       void *field, struct err *err)
{
    TRY(value_read_words(reader, value, field, err));
    for (size_t i = 0; i < *reader_count_of(reader, field); i++)
        fold((*(char ***)field)[i]);
    return ERR_NONE;
}

static enum err_code read_line(struct reader *reader, const struct value *value, void *field,
                               struct err *err)
{
    TRY(value_read_line(reader, value, field, err));
    g_strstrip(*(char **)field);
    return ERR_NONE;
}

static enum err_code declare(struct reader *reader, GHashTable *table, const char *kind,
                             const char *name, size_t line, struct err *err)
{
    const AccountList *all = reader->site->accounting;
    if (all->n_accounts + all->n_members + all->n_users + all->n_qos >= ACCOUNT_MOST_RECORDS)
        return reader_fail(reader, line, err, ERR_TOO_BIG,
                           "the limit is %d accounts, members, users and QOS in all",
                           ACCOUNT_MOST_RECORDS);
    return reader_declare(reader, table, kind, name, line, err);
}

static enum err_code check_declared(GHashTable *table, const char *kind, const char *section,
                                    const char *name, struct err *err)
{
    if (g_hash_table_contains(table, name))
        return ERR_NONE;
    return err_set(err, ERR_INVALID, "unknown %s '%s': no entry under '%s' declares it", kind, name,
                   section);
}

static enum err_code check_qos(const struct site *site, char *const *names, size_t count,
                               struct err *err)
{
    for (size_t i = 0; i < count; i++)
        if (strcmp(names[i], NORMAL_QOS) != 0)
            TRY(check_declared(site->storage->qos, "QOS", "qos", names[i], err));
    return ERR_NONE;
}

static enum err_code read_qos_name(struct reader *reader, const struct value *value, void *field,
                                   struct err *err)
{
    TRY(read_folded_name(reader, value, field, err));
    return check_qos(reader->site, field, 1, err);
}

static enum err_code read_qos_names(struct reader *reader, const struct value *value, void *field,
                                    struct err *err)
{
    if (value->kind == VALUE_NOTHING)
        return value_check_text(value, err);
    TRY(read_folded_names(reader, value, field, err));
    return check_qos(reader->site, *(char ***)field, *reader_count_of(reader, field), err);
}

static enum err_code read_one_qos(struct reader *reader, const struct value *map,
                                  UNUSED void *field, struct err *err)
{
    static const struct key keys[] = {
        {"name", read_folded_name, offsetof(Qos, name), .required = true},
        {"description", read_line, offsetof(Qos, description)},
        {"priority", value_read_within, offsetof(Qos, priority), .most = ACCOUNT_MOST_PRIORITY},
        {"usage_factor", value_read_factor, offsetof(Qos, usage_factor)},
        {"preempts", read_folded_names, LIST_FIELD(Qos, preempts, n_preempts), QOS_NAMES},
        {"preempt", section_read_preempt_mode, offsetof(Qos, preempt_mode)},
        {"min_run", value_read_pause, offsetof(Qos, min_run_s)},
        {"grace", value_read_pause, offsetof(Qos, grace_s)},
        {"signal", section_read_warning_signal, offsetof(Qos, signal)},
        {"limits", section_read_job_limits, LIST_FIELD(Qos, limits, n_limits)},
    };
    static const struct key_table table = {"a QOS", keys, COUNT_OF(keys)};
    Qos *qos = wire_new(reader->arena, &qos__descriptor);
    TRY(reader_read_map(reader, &table, map, qos, err));
    TRY(declare(reader, reader->site->storage->qos, "QOS", qos->name, map->line, err));
    qos->has_usage_factor = value_find(map, "usage_factor") != NULL;
    qos->declared = true;
    ARENA_PUSH(reader->arena, reader->site->accounting->qos, reader->site->accounting->n_qos, qos);
    return ERR_NONE;
}

enum err_code section_read_qos(struct reader *reader, const struct value *value, void *field,
                               struct err *err)
{
    const AccountList *all = reader->site->accounting;
    TRY(reader_read_list(reader, value, read_one_qos, field, err));
    /* Only now, since a QOS may preempt one that is declared further down. */
    for (size_t i = 0; i < all->n_qos; i++)
        if (check_qos(reader->site, all->qos[i]->preempts, all->qos[i]->n_preempts, err))
            return reader_blame(reader, value_find(value->members[i].value, "preempts")->key->line,
                                err);
    return preemption_check_order(all->qos, all->n_qos, err);
}

struct roll {
    char *account;
    bool of_groups;
    GHashTable *declared;
};

static enum err_code add_member(struct reader *reader, const struct roll *roll, Member member,
                                size_t line, struct err *err)
{
    AccountList *all = reader->site->accounting;
    TRY(declare(reader, roll->declared, "member", member.name, line, err));
    member.account = roll->account;
    member.is_group = roll->of_groups;
    member.declared = true;
    ARENA_PUSH(reader->arena, all->members, all->n_members,
               arena_copy(reader->arena, &member, sizeof member));
    return ERR_NONE;
}

/* Names with commas between them, or one member with what is particular to them. */
static enum err_code read_member(struct reader *reader, const struct value *value, void *roll,
                                 struct err *err)
{
    static const struct key keys[] = {
        {"name", read_line, offsetof(Member, name), .required = true},
        {"share", value_read_within, offsetof(Member, share), SHARE},
        {"limits", section_read_job_limits, LIST_FIELD(Member, limits, n_limits)},
        {"qos", read_qos_names, LIST_FIELD(Member, qos, n_qos), QOS_NAMES},
        {"default_qos", read_qos_name, offsetof(Member, default_qos)},
    };
    static const struct key_table table = {"a member", keys, COUNT_OF(keys)};
    Member member = MEMBER__INIT;
    if (value->kind == VALUE_MAP) {
        TRY(reader_read_map(reader, &table, value, &member, err));
        return add_member(reader, roll, member, value->line, err);
    }
    char **names = NULL;
    size_t count = 0;
    TRY(value_check_text(value, err));
    TRY(value_add_words(reader, value, (struct word_list){&names, &count, site_check_text, ","},
                        err));
    for (size_t i = 0; i < count; i++) {
        member.name = names[i];
        TRY(add_member(reader, roll, member, value->line, err));
    }
    return ERR_NONE;
}

/* The row's tag says whether they are groups. */
static enum err_code read_members(struct reader *reader, const struct value *value, void *account,
                                  struct err *err)
{
    g_autoptr(GHashTable) declared = g_hash_table_new(g_str_hash, g_str_equal);
    struct roll roll = {((Account *)account)->name, reader->key->tag, declared};
    if (value->kind == VALUE_TEXT || value->kind == VALUE_MAP)
        return read_member(reader, value, &roll, err);
    return reader_read_list(reader, value, read_member, &roll, err);
}

static enum err_code read_coordinators(struct reader *reader, const struct value *value,
                                       void *field, struct err *err)
{
    Account *account = field;
    struct site_people people = {0};
    TRY(section_read_people(reader, value, &people, err));
    account->coordinators = people.users;
    account->n_coordinators = people.user_count;
    account->coordinator_groups = people.groups;
    account->n_coordinator_groups = people.group_count;
    return ERR_NONE;
}

static enum err_code read_account(struct reader *reader, const struct value *map,
                                  UNUSED void *field, struct err *err)
{
    static const struct key keys[] = {
        {"name", read_folded_name, offsetof(Account, name), .required = true},
        {"parent", read_folded_name, offsetof(Account, parent)},
        {"description", read_line, offsetof(Account, description)},
        {"organization", read_line, offsetof(Account, organization)},
        {"users", read_members, .tag = false},
        {"groups", read_members, .tag = true},
        {"coordinators", read_coordinators},
        {"share", value_read_within, offsetof(Account, share), SHARE},
        {"budget", section_read_budget, offsetof(Account, budget)},
        {"opportunistic", value_read_wire_flag, offsetof(Account, opportunistic)},
        {"limits", section_read_job_limits, LIST_FIELD(Account, limits, n_limits)},
        {"qos", read_qos_names, LIST_FIELD(Account, qos, n_qos), QOS_NAMES},
        {"default_qos", read_qos_name, offsetof(Account, default_qos)},
    };
    static const struct key_table table = {"an account", keys, COUNT_OF(keys)};
    AccountList *all = reader->site->accounting;
    Account *account = wire_new(reader->arena, &account__descriptor);
    TRY(reader_read_map(reader, &table, map, account, err));
    TRY(declare(reader, reader->site->storage->accounts, "account", account->name, map->line, err));
    account->declared = true;
    ARENA_PUSH(reader->arena, all->accounts, all->n_accounts, account);
    return ERR_NONE;
}

static enum err_code check_ancestry(const struct site *site, const Account *account,
                                    struct err *err)
{
    if (strcmp(account->name, ROOT_ACCOUNT) == 0 && *account->parent)
        return err_set(err, ERR_INVALID, "root is the top of the tree, and has no parent");
    const Account *above = account;
    for (size_t depth = 1; *above->parent && strcmp(above->parent, ROOT_ACCOUNT) != 0; depth++) {
        const struct declaration *parent =
            g_hash_table_lookup(site->storage->accounts, above->parent);
        if (!parent) /* further up, it is reported at its own line */
            return above != account ? ERR_NONE
                                    : check_declared(site->storage->accounts, "parent", "accounts",
                                                     above->parent, err);
        above = site->accounting->accounts[parent->position];
        if (above == account)
            return err_set(err, ERR_INVALID, "the account '%s' is its own ancestor", account->name);
        if (depth >= ACCOUNT_MOST_DEPTH)
            return err_set(err, ERR_TOO_BIG,
                           "the parents of '%s' go round in a circle, or past the limit of %d "
                           "levels",
                           account->name, ACCOUNT_MOST_DEPTH);
    }
    return ERR_NONE;
}

enum err_code section_read_accounts(struct reader *reader, const struct value *value, void *field,
                                    struct err *err)
{
    TRY(reader_read_list(reader, value, read_account, field, err));
    for (size_t i = 0; i < value->count; i++) {
        if (check_ancestry(reader->site, reader->site->accounting->accounts[i], err))
            return reader_blame(reader, value_find(value->members[i].value, "parent")->key->line,
                                err);
    }
    return ERR_NONE;
}

static enum err_code read_account_name(struct reader *reader, const struct value *value,
                                       void *field, struct err *err)
{
    TRY(read_folded_name(reader, value, field, err));
    return check_declared(reader->site->storage->accounts, "account", "accounts", *(char **)field,
                          err);
}

static enum err_code read_user(struct reader *reader, const struct value *map, void *declared,
                               struct err *err)
{
    static const struct key keys[] = {
        {"name", read_line, offsetof(User, name), .required = true},
        {"default_account", read_account_name, offsetof(User, default_account)},
        {"limits", section_read_job_limits, LIST_FIELD(User, limits, n_limits)},
    };
    static const struct key_table table = {"a user", keys, COUNT_OF(keys)};
    AccountList *all = reader->site->accounting;
    User *user = wire_new(reader->arena, &user__descriptor);
    TRY(reader_read_map(reader, &table, map, user, err));
    TRY(declare(reader, declared, "user", user->name, map->line, err));
    user->declared = true;
    ARENA_PUSH(reader->arena, all->users, all->n_users, user);
    return ERR_NONE;
}

enum err_code section_read_users(struct reader *reader, const struct value *value,
                                 UNUSED void *field, struct err *err)
{
    g_autoptr(GHashTable) declared = g_hash_table_new(g_str_hash, g_str_equal);
    return reader_read_list(reader, value, read_user, declared, err);
}
