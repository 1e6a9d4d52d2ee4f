/* regraft.h - working out again only that part of the account tree, and only those jobs, which the
 * registry's open changes bear on. The result is what a new tree would be.
 */
#ifndef CORE_ACCOUNTS_REGRAFT_H
#define CORE_ACCOUNTS_REGRAFT_H

#include "core/accounts/account_editor.h"

struct regraft;

/* Before the registry's commit. It takes out the associations that the changes reach, and those
 * that the sequels name, with their jobs. Until regraft_end, which frees the result, only those may
 * be changed or removed. */
struct regraft *regraft_begin(struct core *core, const struct usage_sequel *sequels,
                              size_t sequel_count);
void regraft_end(struct core *core, struct regraft *regraft);

#endif
