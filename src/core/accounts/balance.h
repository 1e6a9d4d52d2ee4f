/* balance.h - what an account's subtree has spent of its budget, in the present period.
 *
 * A balance serves for one period. Months are those of UTC.
 */
#ifndef CORE_ACCOUNTS_BALANCE_H
#define CORE_ACCOUNTS_BALANCE_H

#include "core/accounts/meter.h"
#include "model/account.pb-c.h"
#include "sched/queue/counter.h"

struct balance {
    const Budget *budget;
    int64_t start_ms; /* of the period; before the first or after the last, of that one */
    int64_t end_ms;   /* 0 for never */
    int64_t turn_ms;  /* when a period next begins or ends; 0 for never */
    bool is_open;
    bool has_next; /* a period is still to come */

    int64_t counts_from_ms;
    int64_t ended_cpu_ms;
    int64_t running_cpus;
    int64_t active_cpu_ms; /* of the jobs that have not ended, as of opened_ms */
    int64_t opened_ms;
    struct counter counter; /* which the scheduler is given if the budget is hard */
};

/* `stored` may be NULL. The budget and the account's name must outlive the balance. */
void balance_open(struct balance *balance, const Account *account, const Spending *stored,
                  int64_t now_ms);

/* The part of a stint that has stopped which falls in the period. */
int64_t balance_cost_cpu_ms(const struct balance *balance, const struct stint *stint);

/* Adds a stint, or takes away one that was added. */
void balance_book(struct balance *balance, const struct stint *stint, bool adding);

int64_t balance_spent_cpu_s(const struct balance *balance, int64_t now_ms);
bool balance_is_empty(const struct balance *balance, int64_t now_ms);

#endif
