/* account_fields.h - the fields of sacctmgr's listings. Their rows are struct slurm_account_row. */
#ifndef DIALECT_SLURM_ACCOUNT_FIELDS_H
#define DIALECT_SLURM_ACCOUNT_FIELDS_H

#include "dialect/slurm/account_limits.h"
#include "dialect/slurm/account_tree.h"
#include "dialect/slurm/columns.h"

/* It owns nothing. Any pointer but `tree` may be NULL, and the fields that need it are blank. */
struct slurm_account_row {
    const struct slurm_tree *tree;
    const struct slurm_branch *branch;
    const char *label; /* in place of the branch's name, on a site that has no accounts */
    const char *user;
    const Member *member;
    const char *default_account;
    const Qos *qos;
    bool own_limits_only;
    bool indented;
};

extern const struct slurm_fields slurm_account_fields;

/* What the key of "MaxJobs=4" stands for; NULL if it is not a limit that can be set. */
const struct slurm_field *slurm_limit_field(const char *word);

/* "cpu=600", if the account has a budget. */
void slurm_format_budget(struct buf *out, const Account *account);

/* The QOS that an association's jobs may use: its own, or else the nearest that it inherits. */
size_t slurm_row_qos(const struct slurm_account_row *row, char *const **names);
const char *slurm_row_default_qos(const struct slurm_account_row *row);

#endif
