#include "model/account.h"

#include <inttypes.h>
#include <stdbool.h>

#include "base/duration.h"
#include "base/size.h"
#include "base/time_units.h"

/* The start of the year 9000, which leaves room for any period. */
#define LATEST_BUDGET_MS INT64_C(221845392000000)

enum {
    MOST_MONTHS = 1200,
    LEAST_PERIOD_S = MINUTE_S,
};

enum {
    OF_MANY_JOBS = 1 << LIMIT_SCOPE__IN_TOTAL | 1 << LIMIT_SCOPE__FOR_EACH_USER |
                   1 << LIMIT_SCOPE__FOR_EACH_ACCOUNT,
    OF_ONE_JOB = 1 << LIMIT_SCOPE__FOR_EACH_JOB,
    OF_ANY = OF_MANY_JOBS | OF_ONE_JOB | 1 << LIMIT_SCOPE__LEAST_FOR_A_JOB,
};

static const struct {
    const char *noun;
    unsigned scopes;
} kinds[ACCOUNT_LIMIT_KINDS] = {
    [LIMIT_KIND__LIMIT_RUNNING_JOBS] = {"running job", OF_MANY_JOBS},
    [LIMIT_KIND__LIMIT_QUEUED_JOBS] = {"queued job", OF_MANY_JOBS},
    [LIMIT_KIND__LIMIT_CPUS] = {"CPU", OF_ANY},
    [LIMIT_KIND__LIMIT_NODES] = {"node", OF_ANY},
    [LIMIT_KIND__LIMIT_MEMORY_MIB] = {"memory", OF_ANY},
    [LIMIT_KIND__LIMIT_GPUS] = {"GPU", OF_ANY},
    [LIMIT_KIND__LIMIT_CPU_MINUTES] = {"CPU-minute", OF_MANY_JOBS | OF_ONE_JOB},
    [LIMIT_KIND__LIMIT_TIME_S] = {"time", OF_ONE_JOB},
};

enum err_code limit_check(const Limit *limit, struct err *err)
{
    static const char *const scopes[ACCOUNT_SCOPES] = {"a total", "per user", "per account",
                                                       "per job", "a minimum"};
    if ((unsigned)limit->scope >= ACCOUNT_SCOPES || (unsigned)limit->kind >= ACCOUNT_LIMIT_KINDS)
        return err_set(err, ERR_UNSUPPORTED, "this kind of limit is not known");
    if (!(kinds[limit->kind].scopes & 1U << limit->scope))
        return err_set(err, ERR_INVALID, "a %s limit cannot be %s", kinds[limit->kind].noun,
                       scopes[limit->scope]);
    bool is_time = limit->kind == LIMIT_KIND__LIMIT_TIME_S;
    int64_t most = is_time ? DURATION_LONGEST_S : ACCOUNT_MOST_AMOUNT;
    if (limit->value < is_time || limit->value > most)
        return err_set(err, ERR_INVALID,
                       "a %s limit must lie between %d and %" PRId64 "%s, and this is %" PRId64,
                       kinds[limit->kind].noun, is_time, most, is_time ? " seconds" : "",
                       limit->value);
    return ERR_NONE;
}

enum err_code budget_check(const Budget *budget, struct err *err)
{
    if (budget->cpu_s < 0 || budget->cpu_s / HOUR_S > ACCOUNT_MOST_AMOUNT)
        return err_set(err, ERR_INVALID, "a budget must lie between 0 and %" PRId64 " core-hours",
                       ACCOUNT_MOST_AMOUNT);
    if (budget->from_ms < 0 || budget->from_ms > LATEST_BUDGET_MS || budget->until_ms < 0 ||
        budget->until_ms > LATEST_BUDGET_MS)
        return err_set(err, ERR_INVALID, "a budget's dates must lie between 1970 and 8999");
    if (budget->until_ms && budget->until_ms <= budget->from_ms)
        return err_set(err, ERR_INVALID, "the budget ends before it begins");
    if (budget->every_s && budget->every_months)
        return err_set(err, ERR_INVALID, "a budget renews by the month or by a time, not both");
    if (budget->every_months > MOST_MONTHS || budget->every_s > DURATION_LONGEST_S ||
        (budget->every_s && budget->every_s < LEAST_PERIOD_S))
        return err_set(err, ERR_INVALID, "a budget's period must be from a minute to a century");
    return ERR_NONE;
}

const char *limit_noun(LimitKind kind)
{
    return (size_t)kind < COUNT_OF(kinds) ? kinds[kind].noun : "unit";
}

void limit_add_amount(struct buf *out, LimitKind kind, int64_t amount)
{
    if (kind == LIMIT_KIND__LIMIT_TIME_S) {
        duration_format_full(out, amount);
    } else if (kind == LIMIT_KIND__LIMIT_MEMORY_MIB) {
        size_format(out, (uint64_t)amount);
        buf_add_text(out, " of memory");
    } else {
        buf_printf(out, "%" PRId64 " %s%s", amount, limit_noun(kind), amount == 1 ? "" : "s");
    }
}
