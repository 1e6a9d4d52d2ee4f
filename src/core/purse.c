#include "core/purse.h"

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

static void find_period(struct purse *purse, int64_t now_ms)
{
    const Budget *budget = purse->budget;
    int64_t at_ms = GREATER(now_ms, budget->from_ms);
    if (budget->until_ms)
        at_ms = LESSER(at_ms, budget->until_ms - 1);
    purse->start_ms = budget->from_ms;
    int64_t longest_ms = budget->every_s * 1000 + budget->every_months * LONGEST_MONTH_MS;
    if (longest_ms) {
        int64_t index = (at_ms - budget->from_ms) / longest_ms;
        while ((purse->end_ms = period_start_ms(budget, index + 1)) && purse->end_ms <= at_ms)
            index++;
        purse->start_ms = period_start_ms(budget, index);
    }
    purse->has_next = purse->end_ms && (!budget->until_ms || purse->end_ms < budget->until_ms);
    if (!purse->has_next)
        purse->end_ms = budget->until_ms;
    purse->is_open = at_ms == now_ms;
    purse->turn_ms = purse->is_open ? purse->end_ms : 0;
    if (now_ms < budget->from_ms) {
        purse->turn_ms = budget->from_ms;
        purse->has_next = true;
    }
}

void purse_open(struct purse *purse, const Account *account, const Spending *stored, int64_t now_ms)
{
    *purse = (struct purse){account->budget, .opened_ms = now_ms};
    find_period(purse, now_ms);
    purse->counts_from_ms = GREATER(purse->start_ms, stored ? stored->reset_ms : 0);
    if (stored && stored->period_start_ms >= purse->start_ms)
        purse->ended_cpu_ms = stored->cpu_ms;

    /* Before the first period it is as good as spent, and a forecast sees it renewed. */
    purse->counter = (struct counter){
        .name = {.account = account->name, .reason = REASON__ACCOUNT_BUDGET},
        .measure = MEASURE_CPUS,
        .basis = COUNTER_BUDGET,
        .cap = account->budget->cpu_s,
        .spent = purse->is_open ? purse->ended_cpu_ms / 1000 : account->budget->cpu_s,
        .renews_ms = purse->has_next ? purse->turn_ms : 0,
    };
}

int64_t purse_cost_cpu_ms(const struct purse *purse, const struct stint *stint)
{
    int64_t end_ms = purse->end_ms ? LESSER(stint->end_ms, purse->end_ms) : stint->end_ms;
    return stint->cpus * GREATER(end_ms - GREATER(stint->begin_ms, purse->counts_from_ms), 0);
}

void purse_book(struct purse *purse, const struct stint *stint, bool adding)
{
    int64_t sign = adding ? 1 : -1;
    if (stint->is_over) {
        purse->ended_cpu_ms += sign * purse_cost_cpu_ms(purse, stint);
        if (purse->is_open)
            purse->counter.spent = purse->ended_cpu_ms / 1000;
    } else if (stint->end_ms || !purse->is_open) {
        struct stint so_far = *stint;
        so_far.end_ms = stint->end_ms ? stint->end_ms : purse->opened_ms;
        purse->active_cpu_ms += sign * purse_cost_cpu_ms(purse, &so_far);
    } else {
        purse->running_cpus += sign * stint->cpus;
        purse->active_cpu_ms +=
            sign * stint->cpus *
            (purse->opened_ms - GREATER(stint->begin_ms, purse->counts_from_ms));
    }
}

int64_t purse_spent_cpu_s(const struct purse *purse, int64_t now_ms)
{
    int64_t active_cpu_ms =
        purse->active_cpu_ms + purse->running_cpus * (now_ms - purse->opened_ms);
    return (purse->ended_cpu_ms + GREATER(active_cpu_ms, 0)) / 1000;
}

bool purse_is_empty(const struct purse *purse, int64_t now_ms)
{
    return !purse->is_open || purse_spent_cpu_s(purse, now_ms) >= purse->budget->cpu_s;
}
