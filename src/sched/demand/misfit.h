/* misfit.h - why a job could never run in a partition, in a sentence with the numbers. */
#ifndef SCHED_DEMAND_MISFIT_H
#define SCHED_DEMAND_MISFIT_H

#include "sched/demand/demand.h"
#include "sched/place/pool.h"

/* `nodes` are those of the partition that its lists and constraint allow. Always fails. */
enum err_code misfit_explain(const struct demand *demand, const struct site_partition *partition,
                             const struct pool *empty, const struct bitmap *nodes, struct err *err);

/* For a job that fits on the way's nodes but for the way's own rules: names the one at fault. */
enum err_code misfit_explain_way(const struct demand *demand,
                                 const struct site_partition *partition,
                                 const struct demand_way *way, const struct pool *empty,
                                 struct err *err);

#endif
