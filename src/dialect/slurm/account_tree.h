/* account_tree.h - a listing of accounts, with each one's parent and members at hand.
 *
 * It lives in an arena, and the list must outlive it.
 */
#ifndef DIALECT_SLURM_ACCOUNT_TREE_H
#define DIALECT_SLURM_ACCOUNT_TREE_H

#include "base/arena.h"
#include "base/strlist.h"
#include "model/account.h"

/* Before a name, where a user's is expected, it means everyone in that Unix group. */
#define SLURM_GROUP_MARK '@'

struct slurm_branch {
    const Account *account;
    const struct slurm_branch *parent; /* NULL for root */
    size_t depth;
    Member **members;
    size_t member_count;
};

struct slurm_tree {
    const AccountList *list;
    struct slurm_branch *branches; /* in the list's order, so root is the first */
    struct slurm_branch **by_name;
    size_t count;
};

struct slurm_tree slurm_tree_new(const AccountList *list, struct arena *arena);

/* These give NULL if there is none. A name is sought as it is, and then in any case of letters. */
const struct slurm_branch *slurm_tree_find(const struct slurm_tree *tree, const char *name);
const Qos *slurm_tree_find_qos(const struct slurm_tree *tree, const char *name);
const User *slurm_tree_find_user(const struct slurm_tree *tree, const char *name);

/* `name` may have the group mark. */
const Member *slurm_branch_find_member(const struct slurm_branch *branch, const char *name);

/* The first of its members that is one of these Unix groups. */
const Member *slurm_branch_find_group(const struct slurm_branch *branch,
                                      const struct strlist *groups);

/* Whether the branch, or any above it, has one of the names. */
bool slurm_branch_is_within(const struct slurm_branch *branch, const struct strlist *names);

/* With the group mark, if it is one. */
const char *slurm_member_name(const Member *member, struct arena *arena);

/* Whether a condition lets a name through: it is empty, or has it in any case of letters. */
bool slurm_names_admit(const struct strlist *names, const char *name);

#endif
