/* account_editor.h - one change to an account, a member, a user or a QOS: whether the caller may
 * make it, and its effect on the registry. account_changes.c commits them or rolls them back.
 */
#ifndef CORE_ACCOUNTS_ACCOUNT_EDITOR_H
#define CORE_ACCOUNTS_ACCOUNT_EDITOR_H

#include "core/accounts/registry.h"
#include "core/core.h"

/* What is to become of stored usage, once all the changes have been found sound. */
struct usage_sequel {
    const char *account;
    const char *heir; /* of an account that is removed; else usage is reset */
    const char *user;
};

/* Set the first three members. The caller frees the arena. */
struct account_editor {
    struct core *core;
    struct registry *registry;
    const struct caller *caller;
    struct arena arena;
    const AccountChange *change; /* the one in hand */
    struct usage_sequel *sequels;
    size_t sequel_count;
    bool has_moved_account; /* and so those below it, which may now lie too deep */
};

MUST_USE enum err_code account_editor_apply(struct account_editor *editor,
                                            const AccountChange *change, struct err *err);

/* Whether the account has a way to root, and not too long a one. */
MUST_USE enum err_code account_editor_check_place(const struct account_editor *editor,
                                                  const Account *account, struct err *err);

#endif
