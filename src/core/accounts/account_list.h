/* account_list.h - accounts, their usage and their limits, as commands see them. */
#ifndef CORE_ACCOUNTS_ACCOUNT_LIST_H
#define CORE_ACCOUNTS_ACCOUNT_LIST_H

#include "core/core.h"

/* The result lives in the arena, and points into the core until the next event. */
AccountList *account_list(struct core *core, const ListAccounts *asked, struct arena *arena);

#endif
