/* purse.h - what an account's subtree has spent of its budget, in the present period.
 *
 * A purse serves for one period. Months are those of UTC.
 */
#ifndef CORE_PURSE_H
#define CORE_PURSE_H

#include "core/meter.h"
#include "model/account.pb-c.h"
#include "sched/counter.h"

struct purse {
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

/* `stored` may be NULL. The budget and the account's name must outlive the purse. */
void purse_open(struct purse *purse, const Account *account, const Spending *stored,
                int64_t now_ms);

/* The part of a stint that has stopped which falls in the period. */
int64_t purse_cost_cpu_ms(const struct purse *purse, const struct stint *stint);

/* Adds a stint, or takes away one that was added. */
void purse_book(struct purse *purse, const struct stint *stint, bool adding);

int64_t purse_spent_cpu_s(const struct purse *purse, int64_t now_ms);
bool purse_is_empty(const struct purse *purse, int64_t now_ms);

#endif
