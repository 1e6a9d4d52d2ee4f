/* choices.h - which of a job's partitions could run it, on which nodes, and at best how. */
#ifndef SCHED_DEMAND_CHOICES_H
#define SCHED_DEMAND_CHOICES_H

#include "sched/demand/demand.h"
#include "sched/place/pool.h"

/* Fills in the choices and reach of a demand that is otherwise whole. If there are none, fails with
 * the refusal of the partition that came nearest. */
MUST_USE enum err_code choices_find(struct demand *demand, const struct pool *empty,
                                    const Resources *resources, const struct bitmap *allowed,
                                    struct err *err);
void choice_free(struct demand_choice *choice);

/* Whether all its partitions take the time limit. Its choices are the same for any such limit. */
bool choices_suit_time(const struct site *site, const Resources *resources, int64_t time_limit_s);

#endif
