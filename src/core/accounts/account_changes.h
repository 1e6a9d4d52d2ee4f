/* account_changes.h - adding, changing and removing accounts, members, users and QOS by command. */
#ifndef CORE_ACCOUNTS_ACCOUNT_CHANGES_H
#define CORE_ACCOUNTS_ACCOUNT_CHANGES_H

#include "core/core.h"

/* Makes all of them, or none. The caller's name must be known. */
MUST_USE enum err_code account_changes_apply(struct core *core, const struct caller *caller,
                                             const ChangeAccounts *asked, struct err *err);

#endif
