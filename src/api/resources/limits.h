/* limits.h - limits and budgets, to JSON and back. */
#ifndef API_RESOURCES_LIMITS_H
#define API_RESOURCES_LIMITS_H

#include "api/handler.h"
#include "model/account.pb-c.h"

/* The large tables. Those of QOS and partitions always come. */
enum {
    LIMITS_OF_ACCOUNTS = 1,
    LIMITS_OF_MEMBERS = 2, /* only with their accounts */
    LIMITS_OF_USERS = 4,
};

/* The records, with what is taken of each limit. They live in the arena. */
MUST_USE enum err_code limits_fetch(unsigned tables, struct arena *arena, AccountList **list,
                                    struct err *err);

/* Appends to the row's `limits`, which is made if need be. */
void limits_add(json_t *row, Limit *const *limits, size_t count);

/* NULL for NULL. The caller owns the result. */
json_t *limits_budget_json(const Budget *budget);

/* The request's `limits`, for the repeated field of a record. */
Limit **limits_read(const struct api_request *request, size_t *count);

/* NULL if there is none of that name. */
const Account *limits_find_account(const AccountList *list, const char *name);

#endif
