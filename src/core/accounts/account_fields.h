/* account_fields.h - the fields of accounts, members, users and QOS that a command may set. */
#ifndef CORE_ACCOUNTS_ACCOUNT_FIELDS_H
#define CORE_ACCOUNTS_ACCOUNT_FIELDS_H

#include "core/accounts/registry.h"

/* A record that is being made or changed. All its parts are in the arena. */
struct record_draft {
    const struct registry *registry;
    struct arena *arena;
    enum record_kind kind;
    void *record;
    const void *given;     /* of the same kind, from the command */
    struct qos_choice qos; /* that an account or member has at present */
};

/* Takes one field from `given`. Names of accounts and QOS must exist, and get their own spelling.
 */
MUST_USE enum err_code account_fields_take(struct record_draft *draft, AccountField field,
                                           struct err *err);

/* Every field, for a new record. */
MUST_USE enum err_code account_fields_take_all(struct record_draft *draft, struct err *err);

MUST_USE enum err_code account_fields_take_limits(struct record_draft *draft, struct err *err);

/* Both fail if there is none. */
MUST_USE enum err_code account_fields_find_account(const struct registry *registry,
                                                   const char *name, const Account **account,
                                                   struct err *err);
MUST_USE enum err_code account_fields_find_qos(const struct registry *registry, const char *name,
                                               const Qos **qos, struct err *err);

#endif
