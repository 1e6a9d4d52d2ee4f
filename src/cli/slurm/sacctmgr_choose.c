/* sacctmgr_choose.c - the records that a statement's conditions choose. */
#include <string.h>

#include "cli/slurm/sacctmgr.h"
#include "net/people.h"

static void add(struct slurm_statement *statement, struct account_rows *rows,
                struct slurm_account_row row)
{
    ARENA_PUSH(&statement->arena, rows->items, rows->count, row);
}

static bool admits_qos(const struct slurm_conditions *where, const struct slurm_account_row *row)
{
    char *const *names = NULL;
    bool has_one = where->qos.count == 0;
    for (size_t i = slurm_row_qos(row, &names); i > 0 && !has_one; i--)
        has_one = slurm_names_admit(&where->qos, names[i - 1]);
    return has_one && slurm_names_admit(&where->default_qos, slurm_row_default_qos(row));
}

static bool admits_branch(const struct slurm_conditions *where, const struct slurm_branch *branch)
{
    const Account *account = branch->account;
    return (slurm_names_admit(&where->accounts, account->name) ||
            (where->with_subaccounts && slurm_branch_is_within(branch, &where->accounts))) &&
           slurm_names_admit(&where->parents,
                             branch->parent ? branch->parent->account->name : "") &&
           slurm_names_admit(&where->organizations, account->organization) &&
           slurm_names_admit(&where->descriptions, account->description);
}

struct account_rows sacctmgr_choose_accounts(struct slurm_statement *statement,
                                             const struct slurm_tree *tree)
{
    struct account_rows rows = {0};
    for (size_t i = 0; i < tree->count; i++) {
        struct slurm_account_row row = {tree, &tree->branches[i]};
        if (admits_branch(&statement->where, row.branch) && admits_qos(&statement->where, &row))
            add(statement, &rows, row);
    }
    return rows;
}

static void offer_member(struct slurm_statement *statement, struct account_rows *rows,
                         struct slurm_account_row row)
{
    const struct slurm_conditions *where = &statement->where;
    if (admits_branch(where, row.branch) && admits_qos(where, &row) &&
        slurm_names_admit(&where->default_accounts, row.default_account) &&
        (!where->only_defaults || strcmp(row.default_account, row.branch->account->name) == 0))
        add(statement, rows, row);
}

static const char *default_account_of(const struct slurm_tree *tree, const char *name)
{
    const User *user = slurm_tree_find_user(tree, name);
    return user ? user->default_account : "";
}

static void offer_named(struct slurm_statement *statement, const struct slurm_tree *tree,
                        const char *user, bool through_groups, struct account_rows *rows)
{
    AUTO_STRLIST struct strlist groups = {0};
    if (through_groups)
        people_groups_of(user, &groups);
    const char *default_account = default_account_of(tree, user);
    for (size_t i = 0; i < tree->count; i++) {
        const struct slurm_branch *branch = &tree->branches[i];
        const Member *member = slurm_branch_find_member(branch, user);
        if (!member)
            member = slurm_branch_find_group(branch, &groups);
        /* Where there are no accounts, everyone is in root. */
        if (!member && (tree->list->configured || groups.count == 0))
            continue;
        if (!*default_account)
            default_account = branch->account->name;
        offer_member(statement, rows,
                     (struct slurm_account_row){tree, branch, NULL, user, member, default_account});
    }
}

struct account_rows sacctmgr_choose_members(struct slurm_statement *statement,
                                            const struct slurm_tree *tree, bool through_groups)
{
    const struct strlist *users = &statement->where.users;
    struct account_rows rows = {0};
    for (size_t i = 0; i < users->count; i++)
        if (!strings_contain(users->items, i, users->items[i]))
            offer_named(statement, tree, users->items[i], through_groups, &rows);
    for (size_t i = 0; users->count == 0 && i < tree->count; i++) {
        const struct slurm_branch *branch = &tree->branches[i];
        for (size_t m = 0; m < branch->member_count; m++) {
            const char *user = slurm_member_name(branch->members[m], &statement->arena);
            offer_member(statement, &rows,
                         (struct slurm_account_row){tree, branch, NULL, user, branch->members[m],
                                                    default_account_of(tree, user)});
        }
    }
    return rows;
}

static int by_user(const void *a, const void *b)
{
    return strcmp(((const struct slurm_account_row *)a)->user,
                  ((const struct slurm_account_row *)b)->user);
}

struct account_rows sacctmgr_choose_users(struct slurm_statement *statement,
                                          const struct slurm_tree *tree)
{
    const struct slurm_conditions *where = &statement->where;
    struct account_rows all = sacctmgr_choose_members(statement, tree, true);
    bool needs_account = where->accounts.count || where->qos.count || where->default_qos.count;
    for (size_t i = 0; !needs_account && i < tree->list->n_users; i++) {
        const User *user = tree->list->users[i];
        if ((!where->users.count ||
             strings_contain(where->users.items, where->users.count, user->name)) &&
            slurm_names_admit(&where->default_accounts, user->default_account))
            add(statement, &all,
                (struct slurm_account_row){tree, .user = user->name,
                                           .default_account = user->default_account});
    }
    if (all.count > 1)
        qsort(all.items, all.count, sizeof *all.items, by_user);
    struct account_rows rows = {0};
    for (size_t i = 0; i < all.count; i++)
        if (i == 0 || by_user(&all.items[i], &all.items[i - 1]) != 0)
            add(statement, &rows,
                (struct slurm_account_row){tree, .user = all.items[i].user,
                                           .default_account = all.items[i].default_account});
    return rows;
}

struct account_rows sacctmgr_choose_qos(struct slurm_statement *statement,
                                        const struct slurm_tree *tree)
{
    struct account_rows rows = {0};
    for (size_t i = 0; i < tree->list->n_qos; i++) {
        const Qos *qos = tree->list->qos[i];
        if (slurm_names_admit(&statement->where.qos, qos->name) &&
            slurm_names_admit(&statement->where.descriptions, qos->description))
            add(statement, &rows, (struct slurm_account_row){tree, .qos = qos});
    }
    return rows;
}
