/* account.h - what makes accounts, limits and budgets sound, and the words for them. */
#ifndef MODEL_ACCOUNT_H
#define MODEL_ACCOUNT_H

#include "base/arena.h"
#include "base/buf.h"
#include "base/err.h"
#include "model/account.pb-c.h"

#define ROOT_ACCOUNT "root"
#define NORMAL_QOS "normal"

/* The most of a limit, and of a budget's core-hours. */
#define ACCOUNT_MOST_AMOUNT INT64_C(1000000000000)

enum {
    ACCOUNT_MOST_DEPTH = 32,
    ACCOUNT_MOST_RECORDS = 100000, /* from the site file, and as many again by command */
    ACCOUNT_MOST_SHARE = 2000000000,
    ACCOUNT_MOST_PRIORITY = 1000000000,
    ACCOUNT_MOST_FACTOR = 1000000, /* a weight, or a usage factor */
    ACCOUNT_SCOPES = LIMIT_SCOPE__LEAST_FOR_A_JOB + 1,
    ACCOUNT_LIMIT_KINDS = LIMIT_KIND__LIMIT_TIME_S + 1,
};

MUST_USE enum err_code limit_check(const Limit *limit, struct err *err);
MUST_USE enum err_code budget_check(const Budget *budget, struct err *err);

/* "CPU", "queued job"; not for time or memory. */
const char *limit_noun(LimitKind kind);

/* As in "4 CPUs" or "16G of memory". */
void limit_add_amount(struct buf *out, LimitKind kind, int64_t amount);

#endif
