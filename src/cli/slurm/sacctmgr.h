/* sacctmgr.h - what the parts of sacctmgr share. */
#ifndef CLI_SLURM_SACCTMGR_H
#define CLI_SLURM_SACCTMGR_H

#include "cli/slurm/table.h"
#include "dialect/slurm/account_fields.h"
#include "dialect/slurm/account_statement.h"

struct account_rows {
    struct slurm_account_row *items;
    size_t count;
};

/* These give what the statement's conditions choose, in its arena. With `through_groups`, a user
 * who is named also has the associations of their groups. */
struct account_rows sacctmgr_choose_accounts(struct slurm_statement *statement,
                                             const struct slurm_tree *tree);
struct account_rows sacctmgr_choose_members(struct slurm_statement *statement,
                                            const struct slurm_tree *tree, bool through_groups);
struct account_rows sacctmgr_choose_users(struct slurm_statement *statement,
                                          const struct slurm_tree *tree);
struct account_rows sacctmgr_choose_qos(struct slurm_statement *statement,
                                        const struct slurm_tree *tree);

MUST_USE enum err_code sacctmgr_list(struct slurm_statement *statement,
                                     const struct slurm_tree *tree, struct table_style style,
                                     struct err *err);

/* The changes that a statement comes to, in its arena, and how they are told to the user. */
struct account_plan {
    struct slurm_statement *statement;
    const struct slurm_tree *tree;
    ChangeAccounts changes;
    struct buf story; /* the caller frees it */
};

MUST_USE enum err_code sacctmgr_plan(struct account_plan *plan, struct err *err);

/* Each appends a change. The first leaves its record to the caller; the rest fill theirs in from
 * the settings. Names must outlive the plan. */
AccountChange *plan_change(struct account_plan *plan, AccountVerb verb, uint32_t fields);
Account *plan_account(struct account_plan *plan, AccountVerb verb, char *name);
void plan_member(struct account_plan *plan, AccountVerb verb, const struct slurm_branch *branch,
                 const char *user);
void plan_user(struct account_plan *plan, AccountVerb verb, const char *name,
               char *default_account);
void plan_qos(struct account_plan *plan, AccountVerb verb, char *name);

/* += and -= start from what a record inherits, so a new one is added first and modified after. */
bool plan_has_relative_qos(const struct account_plan *plan);

#endif
