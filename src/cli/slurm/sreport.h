/* sreport.h - one report: what was asked for, what history gave, and the rows made of that. */
#ifndef CLI_SLURM_SREPORT_H
#define CLI_SLURM_SREPORT_H

#include "cli/selection.h"
#include "dialect/slurm/account_tree.h"
#include "dialect/slurm/report_fields.h"

/* Each is a bit of a set. */
enum report_kind {
    REPORT_UTILIZATION = 1 << 0,
    REPORT_ACCOUNTS = 1 << 1,
    REPORT_USERS = 1 << 2,
    REPORT_TOP_USERS = 1 << 3,
    REPORT_SIZES = 1 << 4,
};

struct usage_report {
    struct selection selection; /* its arena holds all that has no owner of its own */
    struct strlist accounts;
    const char *format;
    const char *grouping;
    int64_t top_count;
    bool as_tree;
    bool groups_accounts;
    bool flat;
    bool accounts_as_parents;
    bool counts_jobs;
    const struct slurm_report_unit *unit;
    enum tally_measure measure; /* by which rows are ranked, and jobs of each size are summed */

    struct tally tally;
    struct slurm_tree tree;

    /* Each has only its account, user, indent, sum and cells. */
    struct slurm_report_row *rows;
    size_t count;
    struct slurm_field *columns; /* that follow those of the format */
    size_t column_count;
};

/* Reads the conditions, and settles the period. The words must outlive the report. */
MUST_USE enum err_code sreport_read_words(struct usage_report *report, enum report_kind kind,
                                          char **words, size_t count, struct err *err);

/* Each makes the rows from the tally. */
typedef enum err_code report_fn(struct usage_report *report, struct err *err);
report_fn sreport_utilization;
report_fn sreport_accounts_by_user;
report_fn sreport_users_by_account;
report_fn sreport_top_users;
report_fn sreport_sizes;

#endif
