/* fair_tree.h - Fair Tree: at each level, whoever has used least for their share comes first, with
 * all who are below them. */
#ifndef CORE_ACCOUNTS_FAIR_TREE_H
#define CORE_ACCOUNTS_FAIR_TREE_H

#include "core/accounts/accounting.h"

/* Gives each association its `standing` among these alone, with no tier. A rank is the number of
 * them that come before it, from `first_rank` on. */
void fair_tree_rank(struct core *core, struct association *const *associations, size_t count,
                    uint32_t first_rank);

#endif
