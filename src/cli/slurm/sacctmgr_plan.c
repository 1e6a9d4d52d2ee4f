/* sacctmgr_plan.c - turns an add, modify or delete into changes, and words for the user. */
#include <ctype.h>
#include <string.h>

#include "base/text.h"
#include "cli/slurm/sacctmgr.h"
#include "model/wire.h"

#define DESCRIPTIVE (SLURM_SETTING(SET_DESCRIPTION) | SLURM_SETTING(SET_ORGANIZATION))

PRINTF_LIKE(2, 3)
static void tell(struct account_plan *plan, const char *format, ...)
{
    AUTO_BUF struct buf line = {0};
    va_list values;
    va_start(values, format);
    buf_vprintf(&line, format, values);
    va_end(values);
    text_add_printable(&plan->story, buf_text(&line));
    buf_add_char(&plan->story, '\n');
}

static void tell_names(struct account_plan *plan, const char *heading, const struct strlist *names)
{
    for (size_t i = 0; i < names->count; i++) {
        if (i == 0)
            tell(plan, "%s", heading);
        tell(plan, "  %s", names->items[i]);
    }
}

static bool is_of_the_record(const struct slurm_echo *echo)
{
    return strcmp(echo->name, "Description") == 0 || strcmp(echo->name, "Organization") == 0 ||
           strcmp(echo->name, "DefaultAccount") == 0;
}

static void tell_settings(struct account_plan *plan, const char *heading, int width)
{
    const struct slurm_settings *set = &plan->statement->set;
    tell(plan, "%s", heading);
    for (size_t i = 0; i < set->echo_count; i++)
        if (!is_of_the_record(&set->echoes[i]))
            tell(plan, "  %-*s = %s", width, set->echoes[i].name, set->echoes[i].value);
}

/* Slurm keeps the names of accounts and QOS in lower case, and its tools look for them so. */
static char *lowered(struct account_plan *plan, const char *name)
{
    char *copy = arena_strdup(&plan->statement->arena, name);
    for (char *at = copy; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    return copy;
}

static enum err_code find_account(const struct account_plan *plan, const char *name,
                                  const struct slurm_branch **branch, struct err *err)
{
    *branch = slurm_tree_find(plan->tree, name);
    return *branch ? ERR_NONE
                   : err_set(err, ERR_BAD_ACCOUNT, "This account '%.80s' doesn't exist.", name);
}

static void respell_qos(const struct slurm_tree *tree, char *name)
{
    const Qos *qos = slurm_tree_find_qos(tree, name);
    if (qos)
        memcpy(name, qos->name, strlen(name));
}

/* Gives the names in the settings the case of letters that their records have. */
static enum err_code respell(struct account_plan *plan, struct err *err)
{
    struct slurm_settings *set = &plan->statement->set;
    char **accounts[] = {&set->parent, &set->default_account};
    for (size_t i = 0; i < COUNT_OF(accounts); i++) {
        const struct slurm_branch *branch = NULL;
        if (!**accounts[i])
            continue;
        TRY(find_account(plan, *accounts[i], &branch, err));
        *accounts[i] = branch->account->name;
    }
    if (*set->default_qos)
        respell_qos(plan->tree, set->default_qos);
    for (size_t i = 0; i < set->qos.count; i++)
        respell_qos(plan->tree, set->qos.items[i]);
    return ERR_NONE;
}

static void add_accounts(struct account_plan *plan)
{
    const struct strlist *names = &plan->statement->where.accounts;
    struct slurm_settings *set = &plan->statement->set;
    bool at_top = !*set->parent || strcmp(set->parent, ROOT_ACCOUNT) == 0;
    AUTO_STRLIST struct strlist added = {0};
    for (size_t i = 0; i < names->count; i++) {
        char *name = lowered(plan, names->items[i]);
        if (slurm_tree_find(plan->tree, name) || strings_contain(added.items, added.count, name))
            continue;
        strlist_add(&added, name);
        Account *account = plan_account(plan, ACCOUNT_VERB__ADD_RECORD, name);
        if (!*account->description)
            account->description = name;
        if (!*account->organization)
            account->organization = at_top ? name : set->parent;
        if (plan_has_relative_qos(plan))
            plan_account(plan, ACCOUNT_VERB__MODIFY_RECORD, name);
    }
    tell_names(plan, " Adding Account(s)", &added);
    tell(plan, " Settings");
    tell(plan, "  Description     = %s", *set->description ? set->description : "Account Name");
    tell(plan, "  Organization    = %s",
         *set->organization ? set->organization : "Parent/Account Name");
    tell(plan, " Associations");
    for (size_t i = 0; i < added.count; i++)
        tell(plan, "  A = %-10s C = %-10s", added.items[i], plan->tree->list->cluster);
    tell_settings(plan, " Settings", 13);
    if (!slurm_sets(set, ACCOUNT_FIELD__SET_PARENT))
        tell(plan, "  Parent        = " ROOT_ACCOUNT);
}

/* As in Slurm, the first account that a new user is given is their default. */
static enum err_code add_user(struct account_plan *plan, const char *user, struct strlist *lines,
                              struct err *err)
{
    const struct strlist *accounts = &plan->statement->where.accounts;
    char *default_account = plan->statement->set.default_account;
    const User *known = slurm_tree_find_user(plan->tree, user);
    bool chooses = *user != SLURM_GROUP_MARK && (!known || !*known->default_account);
    size_t before = lines->count;
    for (size_t i = 0; i < accounts->count; i++) {
        const struct slurm_branch *branch = NULL;
        TRY(find_account(plan, accounts->items[i], &branch, err));
        if (slurm_branch_find_member(branch, user) ||
            strings_contain_any_case(accounts->items, i, accounts->items[i]))
            continue;
        plan_member(plan, ACCOUNT_VERB__ADD_RECORD, branch, user);
        if (plan_has_relative_qos(plan))
            plan_member(plan, ACCOUNT_VERB__MODIFY_RECORD, branch, user);
        strlist_adopt(lines, xasprintf("U = %-9s A = %-10s C = %-10s", user, branch->account->name,
                                       plan->tree->list->cluster));
        if (chooses && !*default_account && accounts->count > 1)
            default_account = branch->account->name;
    }
    if (*default_account && lines->count > before)
        plan_user(plan, ACCOUNT_VERB__MODIFY_RECORD, user, default_account);
    return ERR_NONE;
}

static enum err_code add_users(struct account_plan *plan, struct err *err)
{
    struct slurm_conditions *where = &plan->statement->where;
    const struct slurm_settings *set = &plan->statement->set;
    if (where->accounts.count == 0 && *set->default_account)
        strlist_add(&where->accounts, set->default_account);
    if (where->accounts.count == 0)
        return err_set(err, ERR_INVALID, "Need name of account to add user to.");
    AUTO_STRLIST struct strlist fresh = {0};
    AUTO_STRLIST struct strlist lines = {0};
    for (size_t i = 0; i < where->users.count; i++) {
        const char *user = where->users.items[i];
        if (strings_contain(where->users.items, i, user))
            continue;
        TRY(add_user(plan, user, &lines, err));
        if (!slurm_tree_find_user(plan->tree, user))
            strlist_add(&fresh, user);
    }
    tell_names(plan, " Adding User(s)", &fresh);
    if (*set->default_account) {
        tell(plan, " Settings =");
        tell(plan, "  Default Account = %s", set->default_account);
    }
    tell_names(plan, " Associations =", &lines);
    tell_settings(plan, " Non Default Settings", 13);
    return ERR_NONE;
}

static void add_qos(struct account_plan *plan)
{
    const struct strlist *names = &plan->statement->where.qos;
    const char *description = plan->statement->set.description;
    AUTO_STRLIST struct strlist added = {0};
    for (size_t i = 0; i < names->count; i++) {
        char *name = lowered(plan, names->items[i]);
        if (slurm_tree_find_qos(plan->tree, name) ||
            strings_contain(added.items, added.count, name))
            continue;
        strlist_add(&added, name);
        plan_qos(plan, ACCOUNT_VERB__ADD_RECORD, name);
    }
    tell_names(plan, " Adding QOS(s)", &added);
    tell_settings(plan, " Settings", 24);
    if (*description)
        tell(plan, "  %-24s = %s", "Description", description);
}

static enum err_code change_coordinators(struct account_plan *plan, bool adds, struct err *err)
{
    const struct slurm_conditions *where = &plan->statement->where;
    if (!where->users.count || !where->accounts.count)
        return err_set(err, ERR_INVALID, "a coordinator needs both Account= and Names=");
    for (size_t i = 0; i < where->accounts.count; i++) {
        const struct slurm_branch *branch = NULL;
        TRY(find_account(plan, where->accounts.items[i], &branch, err));
        Account *account = wire_new(&plan->statement->arena, &account__descriptor);
        account->name = branch->account->name;
        for (size_t u = 0; u < where->users.count; u++) {
            char *name = where->users.items[u];
            if (*name == SLURM_GROUP_MARK)
                ARENA_PUSH(&plan->statement->arena, account->coordinator_groups,
                           account->n_coordinator_groups, name + 1);
            else
                ARENA_PUSH(&plan->statement->arena, account->coordinators, account->n_coordinators,
                           name);
        }
        plan_change(plan, ACCOUNT_VERB__MODIFY_RECORD,
                    adds ? SLURM_SETTING(ADD_COORDINATORS) : SLURM_SETTING(DROP_COORDINATORS))
            ->account = account;
    }
    tell_names(plan, adds ? " Adding Coordinator User(s)" : " Removing Coordinators with user name",
               &where->users);
    tell_names(plan, adds ? " To Account(s) and all sub-accounts" : " From Account(s)",
               &where->accounts);
    return ERR_NONE;
}

static void alter_accounts(struct account_plan *plan, AccountVerb verb)
{
    const struct slurm_settings *set = &plan->statement->set;
    struct account_rows rows = sacctmgr_choose_accounts(plan->statement, plan->tree);
    bool removes = verb == ACCOUNT_VERB__REMOVE_RECORD;
    AUTO_STRLIST struct strlist names = {0};
    AUTO_STRLIST struct strlist lines = {0};
    for (size_t i = 0; i < rows.count; i++) {
        /* An account can go only after those below it. */
        const struct slurm_branch *branch = rows.items[removes ? rows.count - 1 - i : i].branch;
        const struct slurm_branch *parent = branch->parent;
        plan_account(plan, verb, branch->account->name);
        if (removes || set->fields & DESCRIPTIVE)
            strlist_add(&names, branch->account->name);
        if (set->limits.count || set->fields & ~DESCRIPTIVE)
            strlist_adopt(&lines, xasprintf("C = %-10s A = %s%s%s", plan->tree->list->cluster,
                                            branch->account->name, parent ? " of " : "",
                                            parent ? parent->account->name : ""));
    }
    tell_names(plan, removes ? " Deleting accounts..." : " Modified accounts...", &names);
    tell_names(plan, " Modified account associations...", &lines);
}

static void alter_members(struct account_plan *plan, AccountVerb verb)
{
    struct account_rows rows = sacctmgr_choose_members(plan->statement, plan->tree, false);
    bool removes = verb == ACCOUNT_VERB__REMOVE_RECORD;
    for (size_t i = 0; i < rows.count; i++) {
        if (i == 0)
            tell(plan,
                 removes ? " Deleting user associations..." : " Modified user associations...");
        plan_member(plan, verb, rows.items[i].branch, rows.items[i].user);
        tell(plan, "  C = %-10s A = %-*s U = %-9s", plan->tree->list->cluster, removes ? 10 : 20,
             rows.items[i].branch->account->name, rows.items[i].user);
    }
}

static void alter_users(struct account_plan *plan, AccountVerb verb)
{
    const struct slurm_settings *set = &plan->statement->set;
    const struct slurm_conditions *where = &plan->statement->where;
    bool removes = verb == ACCOUNT_VERB__REMOVE_RECORD;
    bool whole = removes ? !where->accounts.count && !where->qos.count && !where->default_qos.count
                         : slurm_sets(set, ACCOUNT_FIELD__SET_DEFAULT_ACCOUNT);
    struct account_rows rows = sacctmgr_choose_users(plan->statement, plan->tree);
    struct account_rows members = sacctmgr_choose_members(plan->statement, plan->tree, false);
    AUTO_STRLIST struct strlist names = {0};
    for (size_t i = 0; whole && i < rows.count; i++) {
        const char *user = rows.items[i].user;
        if (removes ? !slurm_tree_find_user(plan->tree, user) : *user == SLURM_GROUP_MARK)
            continue;
        plan_user(plan, verb, user, set->default_account);
        strlist_add(&names, user);
    }
    for (size_t i = 0; whole && removes && i < members.count; i++) {
        if (!members.items[i].member->is_group)
            continue;
        plan_member(plan, verb, members.items[i].branch, members.items[i].user);
        strlist_add(&names, members.items[i].user);
    }
    tell_names(plan, removes ? " Deleting users..." : " Modified users...", &names);
    if (removes ? !whole : set->limits.count || set->fields & ~SLURM_SETTING(SET_DEFAULT_ACCOUNT))
        alter_members(plan, verb);
}

static void alter_qos(struct account_plan *plan, AccountVerb verb)
{
    struct account_rows rows = sacctmgr_choose_qos(plan->statement, plan->tree);
    tell(plan, verb == ACCOUNT_VERB__REMOVE_RECORD ? " Deleting QOS(s)..." : " Modified qos...");
    for (size_t i = 0; i < rows.count; i++) {
        plan_qos(plan, verb, rows.items[i].qos->name);
        tell(plan, "  %s", rows.items[i].qos->name);
    }
}

static enum err_code plan_addition(struct account_plan *plan, struct err *err)
{
    const struct slurm_statement *statement = plan->statement;
    if (statement->entity == SLURM_USER)
        return add_users(plan, err);
    if (statement->entity == SLURM_ACCOUNT)
        add_accounts(plan);
    else if (statement->entity == SLURM_QOS)
        add_qos(plan);
    return ERR_NONE;
}

static enum err_code check(const struct account_plan *plan, struct err *err)
{
    const struct slurm_statement *statement = plan->statement;
    const struct slurm_conditions *where = &statement->where;
    const char *cluster = plan->tree->list->cluster;
    if (statement->entity & (SLURM_TRES_TYPES | SLURM_CONFIGURATION) ||
        (statement->entity == SLURM_CLUSTER && statement->verb == SLURM_DELETE) ||
        (statement->entity == SLURM_COORDINATOR && statement->verb == SLURM_MODIFY))
        return err_set(err, ERR_UNSUPPORTED, "No valid entity for this command");
    if (!slurm_names_admit(&where->clusters, cluster))
        return err_set(err, ERR_INVALID, "This cluster '%.80s' doesn't exist; the only one is '%s'",
                       where->clusters.items[0], cluster);
    if (statement->entity == SLURM_ACCOUNT && where->users.count)
        return err_set(err, ERR_INVALID, "to change users' associations, name the entity 'user'");
    if (statement->verb == SLURM_MODIFY && !statement->set.echo_count)
        return err_set(err, ERR_INVALID, "You didn't give me anything to set");
    if (!(where->accounts.count + where->users.count + where->qos.count + where->parents.count +
          where->organizations.count + where->descriptions.count + where->default_accounts.count +
          where->default_qos.count) &&
        !(where->clusters.count && statement->verb != SLURM_DELETE))
        return err_set(err, ERR_INVALID, "%s",
                       statement->verb == SLURM_ADD ? "Need a name to add."
                                                    : "No conditions given, not executing.");
    return ERR_NONE;
}

enum err_code sacctmgr_plan(struct account_plan *plan, struct err *err)
{
    struct slurm_statement *statement = plan->statement;
    TRY(check(plan, err));
    TRY(respell(plan, err));
    if (statement->entity == SLURM_ASSOCIATION) {
        if (statement->verb != SLURM_ADD && !statement->where.users.count)
            return err_set(err, ERR_INVALID, "name the association's User=, or change an account");
        statement->entity = SLURM_USER;
        if (statement->verb == SLURM_DELETE) {
            alter_members(plan, ACCOUNT_VERB__REMOVE_RECORD);
            return ERR_NONE;
        }
    }
    if (statement->entity == SLURM_COORDINATOR)
        return change_coordinators(plan, statement->verb == SLURM_ADD, err);
    if (statement->verb == SLURM_ADD)
        return plan_addition(plan, err);

    AccountVerb verb =
        statement->verb == SLURM_MODIFY ? ACCOUNT_VERB__MODIFY_RECORD : ACCOUNT_VERB__REMOVE_RECORD;
    if (statement->entity == SLURM_CLUSTER)
        strlist_add(&statement->where.accounts, ROOT_ACCOUNT);
    if (statement->entity == SLURM_USER)
        alter_users(plan, verb);
    else if (statement->entity == SLURM_QOS)
        alter_qos(plan, verb);
    else
        alter_accounts(plan, verb);
    return ERR_NONE;
}
