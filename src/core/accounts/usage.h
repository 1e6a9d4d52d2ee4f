/* usage.h - charging jobs to associations and budgets.
 *
 * What a job in the job table has used follows from its record, so starting and ending it writes
 * nothing more. Only when an attempt leaves the table is its charge added to a stored record.
 */
#ifndef CORE_ACCOUNTS_USAGE_H
#define CORE_ACCOUNTS_USAGE_H

#include "core/accounts/accounting.h"

void usage_init(struct accounting *accounting);
void usage_free(struct accounting *accounting);
MUST_USE enum err_code usage_load(struct accounting *accounting, enum record_kind kind,
                                  struct bytes body, struct err *err);

/* Writes what has changed to the core's changes. */
void usage_store(struct core *core);

/* NULL if nothing is stored. */
const Spending *usage_spending(const struct accounting *accounting, const char *account);

/* Adds what is stored to the meters above it, or takes it away. */
void usage_book_stored(struct core *core, struct association *association, bool adding);

/* For a job that has just been placed. The caller frees it; NULL stands for the usual. */
Billing *usage_billing(struct core *core, const Job *record);

/* Counts a job in its limits on queued jobs, its meters and its budgets; or undoes that. */
void usage_book(struct core *core, struct job *job, bool holding);

/* Keeps for good the charge of an attempt that is over, and is about to leave the table. */
void usage_keep(struct core *core, const Job *record);

/* Keeps the charges of the account's ended jobs now, so that the account can go. */
void usage_settle(struct core *core, const char *account);

/* Only for associations that are out of the tree. The first adds the account's usage to its heir's,
 * and forgets the account. The second forgets the usage of one user in the account, or, if
 * `user` is NULL, of all, and its spending too. */
void usage_bequeath(struct core *core, const char *account, const char *heir);
void usage_reset(struct core *core, const char *account, const char *user);

#endif
