#include "dialect/slurm/account_tree.h"

#include <string.h>

static int compare_to_branch(const void *name, const void *branch)
{
    return strcmp(name, (*(struct slurm_branch *const *)branch)->account->name);
}

static int compare_branches(const void *a, const void *b)
{
    return compare_to_branch((*(struct slurm_branch *const *)a)->account->name, b);
}

static struct slurm_branch *find_exactly(const struct slurm_tree *tree, const char *name)
{
    struct slurm_branch **found =
        bsearch(name, tree->by_name, tree->count, sizeof(void *), compare_to_branch);
    return found ? *found : NULL;
}

struct slurm_tree slurm_tree_new(const AccountList *list, struct arena *arena)
{
    size_t count = list->n_accounts;
    struct slurm_tree tree = {list, arena_alloc(arena, (count + 1) * sizeof(struct slurm_branch)),
                              arena_alloc(arena, (count + 1) * sizeof(void *)), count};
    for (size_t i = 0; i < count; i++) {
        tree.branches[i].account = list->accounts[i];
        tree.by_name[i] = &tree.branches[i];
    }
    qsort(tree.by_name, count, sizeof(void *), compare_branches);
    for (size_t i = 1; i < count; i++) {
        const struct slurm_branch *parent = find_exactly(&tree, list->accounts[i]->parent);
        tree.branches[i].parent = parent && parent < &tree.branches[i] ? parent : tree.branches;
        tree.branches[i].depth = tree.branches[i].parent->depth + 1;
    }
    for (size_t i = 0; i < list->n_members; i++) {
        struct slurm_branch *branch = find_exactly(&tree, list->members[i]->account);
        if (branch)
            ARENA_PUSH(arena, branch->members, branch->member_count, list->members[i]);
    }
    return tree;
}

const struct slurm_branch *slurm_tree_find(const struct slurm_tree *tree, const char *name)
{
    const struct slurm_branch *branch = find_exactly(tree, name);
    for (size_t i = 0; !branch && i < tree->count; i++)
        if (strcasecmp(tree->branches[i].account->name, name) == 0)
            branch = &tree->branches[i];
    return branch;
}

const Qos *slurm_tree_find_qos(const struct slurm_tree *tree, const char *name)
{
    const Qos *alike = NULL;
    for (size_t i = 0; i < tree->list->n_qos; i++) {
        if (strcmp(tree->list->qos[i]->name, name) == 0)
            return tree->list->qos[i];
        if (strcasecmp(tree->list->qos[i]->name, name) == 0)
            alike = tree->list->qos[i];
    }
    return alike;
}

static int compare_to_user(const void *name, const void *user)
{
    return strcmp(name, (*(User *const *)user)->name);
}

const User *slurm_tree_find_user(const struct slurm_tree *tree, const char *name)
{
    const AccountList *list = tree->list;
    User **found = list->n_users
                       ? bsearch(name, list->users, list->n_users, sizeof(void *), compare_to_user)
                       : NULL;
    return found ? *found : NULL;
}

const Member *slurm_branch_find_member(const struct slurm_branch *branch, const char *name)
{
    bool is_group = *name == SLURM_GROUP_MARK;
    for (size_t i = 0; i < branch->member_count; i++)
        if (!branch->members[i]->is_group == !is_group &&
            strcmp(branch->members[i]->name, name + is_group) == 0)
            return branch->members[i];
    return NULL;
}

const Member *slurm_branch_find_group(const struct slurm_branch *branch,
                                      const struct strlist *groups)
{
    for (size_t i = 0; i < branch->member_count; i++)
        if (branch->members[i]->is_group &&
            strings_contain(groups->items, groups->count, branch->members[i]->name))
            return branch->members[i];
    return NULL;
}

bool slurm_branch_is_within(const struct slurm_branch *branch, const struct strlist *names)
{
    for (; branch; branch = branch->parent)
        if (strings_contain_any_case(names->items, names->count, branch->account->name))
            return true;
    return false;
}

const char *slurm_member_name(const Member *member, struct arena *arena)
{
    return member->is_group ? arena_printf(arena, "%c%s", SLURM_GROUP_MARK, member->name)
                            : member->name;
}

bool slurm_names_admit(const struct strlist *names, const char *name)
{
    return names->count == 0 || strings_contain_any_case(names->items, names->count, name);
}
