/* QOS, the account tree with its members, and what holds for single users. */
#include <string.h>

#include "base/number.h"
#include "base/strlist.h"
#include "model/account.h"
#include "model/preemption.h"
#include "model/wire.h"
#include "site/sections.h"
#include "site/values.h"

struct names {
    char **items;
    size_t count;
};

/* What an entry of any of these sections may say. */
struct entry {
    char *name;
    char *parent;
    char *description;
    char *organization;
    uint32_t share;
    uint32_t priority;
    double usage_factor;
    bool opportunistic;
    Budget *budget;
    struct site_limits limits;
    struct names qos;
    char *default_qos;
    char *default_account;
    struct site_people coordinators;
    struct names preempts;
    PreemptRule rule;
};

#define FIELD(name) offsetof(struct entry, name)

static const struct entry blank_entry = {"", "", "", "", .default_qos = "", .default_account = ""};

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

static enum err_code read_line(struct reader *reader, const struct value *value, void *field,
                               struct err *err)
{
    TRY(value_check_text(value, err));
    TRY(site_check_text(value->text, err));
    *(char **)field = g_strstrip(arena_strdup(reader->arena, value->text));
    return ERR_NONE;
}

static enum err_code read_within(const struct value *value, int64_t least, int64_t most,
                                 uint32_t *field, struct err *err)
{
    int64_t number = 0;
    TRY(value_check_text(value, err));
    TRY(number_parse(value->text, least, most, &number, err));
    *field = (uint32_t)number;
    return ERR_NONE;
}

static enum err_code read_share(UNUSED struct reader *reader, const struct value *value,
                                void *field, struct err *err)
{
    return read_within(value, 1, ACCOUNT_MOST_SHARE, field, err);
}

static enum err_code read_priority(UNUSED struct reader *reader, const struct value *value,
                                   void *field, struct err *err)
{
    return read_within(value, 0, ACCOUNT_MOST_PRIORITY, field, err);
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

static enum err_code read_qos_name(struct reader *reader, const struct value *value, void *field,
                                   struct err *err)
{
    TRY(read_folded_name(reader, value, field, err));
    const char *name = *(char **)field;
    return strcmp(name, NORMAL_QOS) == 0
               ? ERR_NONE
               : check_declared(reader->site->storage->qos, "QOS", "qos", name, err);
}

static enum err_code add_qos_names(struct reader *reader, const struct value *value, void *field,
                                   struct err *err)
{
    struct names *names = field;
    AUTO_STRLIST struct strlist words = {0};
    strlist_split(&words, value->text, ", ");
    for (size_t i = 0; i < words.count; i++) {
        char *name = NULL;
        TRY(read_qos_name(reader, &(struct value){VALUE_TEXT, .text = words.items[i]}, &name, err));
        ARENA_PUSH(reader->arena, names->items, names->count, name);
    }
    return ERR_NONE;
}

static enum err_code read_qos_names(struct reader *reader, const struct value *value, void *field,
                                    struct err *err)
{
    return value_read_each(reader, value, add_qos_names, field, err);
}

/* They may be declared further down. */
static enum err_code read_preempts(struct reader *reader, const struct value *value, void *field,
                                   struct err *err)
{
    struct names *names = field;
    TRY(value_read_words(reader, value,
                         (struct word_list){&names->items, &names->count, site_check_name, ", "},
                         err));
    for (size_t i = 0; i < names->count; i++)
        fold(names->items[i]);
    return ERR_NONE;
}

static enum err_code read_one_qos(struct reader *reader, const struct value *map,
                                  UNUSED void *field, struct err *err)
{
    static const struct key keys[] = {
        {"name", read_folded_name, FIELD(name), .required = true},
        {"description", read_line, FIELD(description)},
        {"priority", read_priority, FIELD(priority)},
        {"usage_factor", section_read_factor, FIELD(usage_factor)},
        {"preempts", read_preempts, FIELD(preempts)},
        {"preempt", section_read_preempt_mode, FIELD(rule.mode)},
        {"min_run", value_read_pause, FIELD(rule.min_run_s)},
        {"grace", value_read_pause, FIELD(rule.grace_s)},
        {"signal", section_read_warning_signal, FIELD(rule.signal)},
        {"limits", section_read_job_limits, FIELD(limits)},
    };
    static const struct key_table table = {"a QOS", keys, COUNT_OF(keys)};
    struct entry entry = blank_entry;
    TRY(reader_read_map(reader, &table, map, &entry, err));
    TRY(declare(reader, reader->site->storage->qos, "QOS", entry.name, map->line, err));
    Qos *qos = wire_new(reader->arena, &qos__descriptor);
    qos->name = entry.name;
    qos->description = entry.description;
    qos->priority = entry.priority;
    qos->has_usage_factor = value_find(map, "usage_factor") != NULL;
    qos->usage_factor = entry.usage_factor;
    qos->limits = entry.limits.items;
    qos->n_limits = entry.limits.count;
    qos->preempts = entry.preempts.items;
    qos->n_preempts = entry.preempts.count;
    qos->preempt_mode = entry.rule.mode;
    qos->min_run_s = entry.rule.min_run_s;
    qos->grace_s = entry.rule.grace_s;
    qos->signal = entry.rule.signal;
    qos->declared = true;
    ARENA_PUSH(reader->arena, reader->site->accounting->qos, reader->site->accounting->n_qos, qos);
    return ERR_NONE;
}

enum err_code section_read_qos(struct reader *reader, const struct value *value, void *field,
                               struct err *err)
{
    const AccountList *all = reader->site->accounting;
    TRY(reader_read_list(reader, value, read_one_qos, field, err));
    for (size_t i = 0; i < all->n_qos; i++) {
        for (size_t p = 0; p < all->qos[i]->n_preempts; p++) {
            const char *name = all->qos[i]->preempts[p];
            if (strcmp(name, NORMAL_QOS) != 0 &&
                check_declared(reader->site->storage->qos, "QOS", "qos", name, err)) {
                reader->fault_line = value_find(value->members[i].value, "preempts")->key->line;
                return err->code;
            }
        }
    }
    return preemption_check_order(all->qos, all->n_qos, err);
}

struct roll {
    char *account;
    bool of_groups;
    GHashTable *declared;
};

static enum err_code add_member(struct reader *reader, const struct roll *roll,
                                const struct entry *entry, size_t line, struct err *err)
{
    AccountList *all = reader->site->accounting;
    TRY(declare(reader, roll->declared, "member", entry->name, line, err));
    Member *member = wire_new(reader->arena, &member__descriptor);
    member->account = roll->account;
    member->name = entry->name;
    member->is_group = roll->of_groups;
    member->share = entry->share;
    member->limits = entry->limits.items;
    member->n_limits = entry->limits.count;
    member->qos = entry->qos.items;
    member->n_qos = entry->qos.count;
    member->default_qos = entry->default_qos;
    member->declared = true;
    ARENA_PUSH(reader->arena, all->members, all->n_members, member);
    return ERR_NONE;
}

/* Names with commas between them, or one member with what is particular to them. */
static enum err_code read_member(struct reader *reader, const struct value *value, void *roll,
                                 struct err *err)
{
    static const struct key keys[] = {
        {"name", read_line, FIELD(name), .required = true}, {"share", read_share, FIELD(share)},
        {"limits", section_read_job_limits, FIELD(limits)}, {"qos", read_qos_names, FIELD(qos)},
        {"default_qos", read_qos_name, FIELD(default_qos)},
    };
    static const struct key_table table = {"a member", keys, COUNT_OF(keys)};
    struct entry entry = blank_entry;
    if (value->kind == VALUE_MAP) {
        TRY(reader_read_map(reader, &table, value, &entry, err));
        return add_member(reader, roll, &entry, value->line, err);
    }
    struct names names = {0};
    TRY(value_check_text(value, err));
    TRY(value_read_words(
        reader, value, (struct word_list){&names.items, &names.count, site_check_text, ","}, err));
    for (size_t i = 0; i < names.count; i++) {
        entry.name = g_strstrip(names.items[i]);
        TRY(add_member(reader, roll, &entry, value->line, err));
    }
    return ERR_NONE;
}

static enum err_code read_roll(struct reader *reader, const struct value *value,
                               const struct entry *account, bool of_groups, struct err *err)
{
    g_autoptr(GHashTable) declared = g_hash_table_new(g_str_hash, g_str_equal);
    struct roll roll = {account->name, of_groups, declared};
    if (value->kind == VALUE_TEXT || value->kind == VALUE_MAP)
        return read_member(reader, value, &roll, err);
    return reader_read_list(reader, value, read_member, &roll, err);
}

static enum err_code read_member_users(struct reader *reader, const struct value *value,
                                       void *account, struct err *err)
{
    return read_roll(reader, value, account, false, err);
}

static enum err_code read_member_groups(struct reader *reader, const struct value *value,
                                        void *account, struct err *err)
{
    return read_roll(reader, value, account, true, err);
}

static enum err_code read_account(struct reader *reader, const struct value *map,
                                  UNUSED void *field, struct err *err)
{
    static const struct key keys[] = {
        {"name", read_folded_name, FIELD(name), .required = true},
        {"parent", read_folded_name, FIELD(parent)},
        {"description", read_line, FIELD(description)},
        {"organization", read_line, FIELD(organization)},
        {"users", read_member_users},
        {"groups", read_member_groups},
        {"coordinators", section_read_people, FIELD(coordinators)},
        {"share", read_share, FIELD(share)},
        {"budget", section_read_budget, FIELD(budget)},
        {"opportunistic", value_read_flag, FIELD(opportunistic)},
        {"limits", section_read_job_limits, FIELD(limits)},
        {"qos", read_qos_names, FIELD(qos)},
        {"default_qos", read_qos_name, FIELD(default_qos)},
    };
    static const struct key_table table = {"an account", keys, COUNT_OF(keys)};
    AccountList *all = reader->site->accounting;
    struct entry entry = blank_entry;
    TRY(reader_read_map(reader, &table, map, &entry, err));
    TRY(declare(reader, reader->site->storage->accounts, "account", entry.name, map->line, err));
    Account *account = wire_new(reader->arena, &account__descriptor);
    account->name = entry.name;
    account->parent = entry.parent;
    account->description = entry.description;
    account->organization = entry.organization;
    account->share = entry.share;
    account->opportunistic = entry.opportunistic;
    account->budget = entry.budget;
    account->limits = entry.limits.items;
    account->n_limits = entry.limits.count;
    account->qos = entry.qos.items;
    account->n_qos = entry.qos.count;
    account->default_qos = entry.default_qos;
    account->coordinators = entry.coordinators.users;
    account->n_coordinators = entry.coordinators.user_count;
    account->coordinator_groups = entry.coordinators.groups;
    account->n_coordinator_groups = entry.coordinators.group_count;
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
        if (check_ancestry(reader->site, reader->site->accounting->accounts[i], err)) {
            reader->fault_line = value_find(value->members[i].value, "parent")->key->line;
            return err->code;
        }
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
        {"name", read_line, FIELD(name), .required = true},
        {"default_account", read_account_name, FIELD(default_account)},
        {"limits", section_read_job_limits, FIELD(limits)},
    };
    static const struct key_table table = {"a user", keys, COUNT_OF(keys)};
    AccountList *all = reader->site->accounting;
    struct entry entry = blank_entry;
    TRY(reader_read_map(reader, &table, map, &entry, err));
    TRY(declare(reader, declared, "user", entry.name, map->line, err));
    User *user = wire_new(reader->arena, &user__descriptor);
    user->name = entry.name;
    user->default_account = entry.default_account;
    user->limits = entry.limits.items;
    user->n_limits = entry.limits.count;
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

/* An empty list would read as "everyone" to some, and as "nobody" to others. */
enum err_code section_read_submitters(struct reader *reader, const struct value *value, void *field,
                                      struct err *err)
{
    const struct site_people *people = field;
    TRY(section_read_people(reader, value, field, err));
    if (people->user_count + people->group_count == 0)
        return err_set(err, ERR_INVALID, "name a user or a group, or leave it out to let all in");
    return ERR_NONE;
}
