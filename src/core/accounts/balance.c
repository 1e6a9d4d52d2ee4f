#include "core/accounts/balance.h"

#include <glib.h>

#include "base/macros.h"
#include "base/time_units.h"

#define LONGEST_MONTH_MS (31 * DAY_MS)

/* 0 if it is past the calendar's end. */
static int64_t period_start_ms(const Budget *budget, int64_t index)
{
    if (!budget->every_months)
        return budget->from_ms + index * budget->every_s * 1000;
    g_autoptr(GDateTime) first = g_date_time_new_from_unix_utc(budget->from_ms / 1000);
    g_autoptr(GDateTime) start = g_date_time_add_months(first, (int)(index * budget->every_months));
    return start ? g_date_time_to_unix(start) * 1000 + budget->from_ms % 1000 : 0;
}

static void find_period(struct balance *balance, int64_t now_ms)
{
    const Budget *budget = balance->budget;
    int64_t at_ms = GREATER(now_ms, budget->from_ms);
    if (budget->until_ms)
        at_ms = LESSER(at_ms, budget->until_ms - 1);
    balance->start_ms = budget->from_ms;
    int64_t longest_ms = budget->every_s * 1000 + budget->every_months * LONGEST_MONTH_MS;
    if (longest_ms) {
        int64_t index = (at_ms - budget->from_ms) / longest_ms;
        while ((balance->end_ms = period_start_ms(budget, index + 1)) && balance->end_ms <= at_ms)
            index++;
        balance->start_ms = period_start_ms(budget, index);
    }
    balance->has_next =
        balance->end_ms && (!budget->until_ms || balance->end_ms < budget->until_ms);
    if (!balance->has_next)
        balance->end_ms = budget->until_ms;
    balance->is_open = at_ms == now_ms;
    balance->turn_ms = balance->is_open ? balance->end_ms : 0;
    if (now_ms < budget->from_ms) {
        balance->turn_ms = budget->from_ms;
        balance->has_next = true;
    }
}

void balance_open(struct balance *balance, const Account *account, const Spending *stored,
                  int64_t now_ms)
{
    *balance = (struct balance){account->budget, .opened_ms = now_ms};
    find_period(balance, now_ms);
    balance->counts_from_ms = GREATER(balance->start_ms, stored ? stored->reset_ms : 0);
    if (stored && stored->period_start_ms >= balance->start_ms)
        balance->ended_cpu_ms = stored->cpu_ms;

    /* Before the first period it is as good as spent, and a forecast sees it renewed. */
    balance->counter = (struct counter){
        .name = {.account = account->name, .reason = REASON__ACCOUNT_BUDGET},
        .measure = MEASURE_CPUS,
        .basis = COUNTER_BUDGET,
        .cap = account->budget->cpu_s,
        .spent = balance->is_open ? balance->ended_cpu_ms / 1000 : account->budget->cpu_s,
        .renews_ms = balance->has_next ? balance->turn_ms : 0,
    };
}

int64_t balance_cost_cpu_ms(const struct balance *balance, const struct stint *stint)
{
    int64_t end_ms = balance->end_ms ? LESSER(stint->end_ms, balance->end_ms) : stint->end_ms;
    return stint->cpus * GREATER(end_ms - GREATER(stint->begin_ms, balance->counts_from_ms), 0);
}

void balance_book(struct balance *balance, const struct stint *stint, bool adding)
{
    int64_t sign = adding ? 1 : -1;
    if (stint->is_over) {
        balance->ended_cpu_ms += sign * balance_cost_cpu_ms(balance, stint);
        if (balance->is_open)
            balance->counter.spent = balance->ended_cpu_ms / 1000;
    } else if (stint->end_ms || !balance->is_open) {
        struct stint so_far = *stint;
        so_far.end_ms = stint->end_ms ? stint->end_ms : balance->opened_ms;
        balance->active_cpu_ms += sign * balance_cost_cpu_ms(balance, &so_far);
    } else {
        balance->running_cpus += sign * stint->cpus;
        balance->active_cpu_ms +=
            sign * stint->cpus *
            (balance->opened_ms - GREATER(stint->begin_ms, balance->counts_from_ms));
    }
}

int64_t balance_spent_cpu_s(const struct balance *balance, int64_t now_ms)
{
    int64_t active_cpu_ms =
        balance->active_cpu_ms + balance->running_cpus * (now_ms - balance->opened_ms);
    return (balance->ended_cpu_ms + GREATER(active_cpu_ms, 0)) / 1000;
}

bool balance_is_empty(const struct balance *balance, int64_t now_ms)
{
    return !balance->is_open || balance_spent_cpu_s(balance, now_ms) >= balance->budget->cpu_s;
}
