/* The `limits` of an account, member, user, QOS or partition; budgets; and `fair_share`. */
#include <string.h>

#include "base/number.h"
#include "model/account.h"
#include "model/wire.h"
#include "site/sections.h"
#include "site/values.h"

#define NOT_GIVEN INT64_C(-1)

static enum err_code read_count(UNUSED struct reader *reader, const struct value *value,
                                void *field, struct err *err)
{
    TRY(value_check_text(value, err));
    return value_is_unlimited(value)
               ? ERR_NONE
               : number_parse(value->text, 0, ACCOUNT_MOST_AMOUNT, field, err);
}

static enum err_code read_memory(struct reader *reader, const struct value *value, void *field,
                                 struct err *err)
{
    return value_is_unlimited(value) ? ERR_NONE : value_read_size(reader, value, field, err);
}

static enum err_code read_longest(struct reader *reader, const struct value *value, void *field,
                                  struct err *err)
{
    return value_is_unlimited(value) ? ERR_NONE : value_read_time(reader, value, field, err);
}

#define KIND(name, read, kind) [kind] = {name, read, (kind) * sizeof(int64_t)}

static const struct key kind_keys[ACCOUNT_LIMIT_KINDS] = {
    KIND("running_jobs", read_count, LIMIT_KIND__LIMIT_RUNNING_JOBS),
    KIND("queued_jobs", read_count, LIMIT_KIND__LIMIT_QUEUED_JOBS),
    KIND("cpus", read_count, LIMIT_KIND__LIMIT_CPUS),
    KIND("nodes", read_count, LIMIT_KIND__LIMIT_NODES),
    KIND("memory", read_memory, LIMIT_KIND__LIMIT_MEMORY_MIB),
    KIND("gpus", read_count, LIMIT_KIND__LIMIT_GPUS),
    KIND("cpu_minutes", read_count, LIMIT_KIND__LIMIT_CPU_MINUTES),
    KIND("time", read_longest, LIMIT_KIND__LIMIT_TIME_S),
};

struct limit_list {
    Limit ***items;
    size_t *count;
};

/* The row's tag is the scope. */
static enum err_code read_scope(struct reader *reader, const struct value *map, void *field,
                                struct err *err)
{
    static const struct key_table table = {"a set of limits", kind_keys, COUNT_OF(kind_keys)};
    const struct limit_list *limits = field;
    int64_t values[ACCOUNT_LIMIT_KINDS];
    for (size_t kind = 0; kind < ACCOUNT_LIMIT_KINDS; kind++)
        values[kind] = NOT_GIVEN;
    TRY(reader_read_map(reader, &table, map, values, err));
    for (LimitKind kind = 0; kind < (LimitKind)ACCOUNT_LIMIT_KINDS; kind++) {
        if (values[kind] == NOT_GIVEN)
            continue;
        Limit *limit = wire_new(reader->arena, &limit__descriptor);
        limit->scope = (LimitScope)reader->key->tag;
        limit->kind = kind;
        limit->value = values[kind];
        if (limit_check(limit, err))
            return reader_blame(reader, value_find(map, kind_keys[kind].name)->key->line, err);
        ARENA_PUSH(reader->arena, *limits->items, *limits->count, limit);
    }
    return ERR_NONE;
}

enum err_code section_read_job_limits(struct reader *reader, const struct value *value,
                                      void *limits, struct err *err)
{
    static const struct key keys[] = {
        {"total", read_scope, .tag = LIMIT_SCOPE__IN_TOTAL},
        {"per_user", read_scope, .tag = LIMIT_SCOPE__FOR_EACH_USER},
        {"per_account", read_scope, .tag = LIMIT_SCOPE__FOR_EACH_ACCOUNT},
        {"per_job", read_scope, .tag = LIMIT_SCOPE__FOR_EACH_JOB},
        {"minimum", read_scope, .tag = LIMIT_SCOPE__LEAST_FOR_A_JOB},
    };
    static const struct key_table table = {"'limits'", keys, COUNT_OF(keys)};
    struct limit_list list = {limits, reader_count_of(reader, limits)};
    return reader_read_map(reader, &table, value, &list, err);
}

static enum err_code read_core_hours(UNUSED struct reader *reader, const struct value *value,
                                     void *field, struct err *err)
{
    long double hours = 0;
    TRY(value_parse_decimal(value, ACCOUNT_MOST_AMOUNT, &hours, err));
    *(int64_t *)field = (int64_t)(hours * 3600 + 0.5L);
    return ERR_NONE;
}

static enum err_code read_first_day(UNUSED struct reader *reader, const struct value *value,
                                    void *field, struct err *err)
{
    TRY(value_check_text(value, err));
    AUTO_FREE char *midnight = xasprintf("%sT00:00:00Z", value->text);
    g_autoptr(GDateTime) day = g_date_time_new_from_iso8601(midnight, NULL);
    if (!day)
        return err_set(err, ERR_INVALID, "'%.60s' is not a date such as 2028-04-01", value->text);
    *(int64_t *)field = g_date_time_to_unix(day) * 1000;
    return ERR_NONE;
}

static enum err_code read_last_day(struct reader *reader, const struct value *value, void *field,
                                   struct err *err)
{
    TRY(read_first_day(reader, value, field, err));
    *(int64_t *)field += G_TIME_SPAN_DAY / G_TIME_SPAN_MILLISECOND;
    return ERR_NONE;
}

static enum err_code read_every(struct reader *reader, const struct value *value, void *field,
                                struct err *err)
{
    static const struct {
        const char *word;
        uint32_t months;
    } words[] = {{"month", 1}, {"quarter", 3}, {"year", 12}};
    Budget *budget = field;
    TRY(value_check_text(value, err));
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (strcasecmp(value->text, words[i].word) == 0)
            budget->every_months = words[i].months;
    if (!budget->every_months && value_read_time(reader, value, &budget->every_s, err))
        return err_set(err, ERR_INVALID, "'%.60s' is not month, quarter, year or a time such as 7d",
                       value->text);
    return ERR_NONE;
}

enum err_code section_read_budget(struct reader *reader, const struct value *value, void *field,
                                  struct err *err)
{
    static const char *const beyond[] = {"opportunistic", "refused", NULL};
    static const struct key keys[] = {
        {"core_hours", read_core_hours, offsetof(Budget, cpu_s), .required = true},
        {"from", read_first_day, offsetof(Budget, from_ms)},
        {"until", read_last_day, offsetof(Budget, until_ms)},
        {"every", read_every},
        {"beyond", value_read_choice, offsetof(Budget, hard), .choices = beyond},
    };
    static const struct key_table table = {"a budget", keys, COUNT_OF(keys)};
    Budget *budget = wire_new(reader->arena, &budget__descriptor);
    *(Budget **)field = budget;
    TRY(reader_read_map(reader, &table, value, budget, err));
    return budget_check(budget, err);
}

static enum err_code read_weights(struct reader *reader, const struct value *value, void *field,
                                  struct err *err)
{
    static const struct key keys[] = {
        {"cpu", value_read_factor, offsetof(AccountList, cpu_weight), .usual = "1"},
        {"memory_gib", value_read_factor, offsetof(AccountList, memory_gib_weight)},
        {"gpu", value_read_factor, offsetof(AccountList, gpu_weight)},
    };
    static const struct key_table table = {"'weights'", keys, COUNT_OF(keys)};
    return reader_read_map(reader, &table, value, field, err);
}

enum err_code section_read_fair_share(struct reader *reader, const struct value *value,
                                      UNUSED void *field, struct err *err)
{
    static const char *const charges[] = {"sum", "largest", NULL};
    static const struct key keys[] = {
        {"half_life", value_read_time, offsetof(AccountList, half_life_s), .usual = "7d"},
        {"weights", read_weights, USUALLY_EMPTY},
        {"charge", value_read_choice, offsetof(AccountList, charge_largest), .choices = charges},
    };
    static const struct key_table table = {"'fair_share'", keys, COUNT_OF(keys)};
    return reader_read_map(reader, &table, value, reader->site->accounting, err);
}
