/* copies.h - why a job of chunks could never run. Private to placement; see compound.h. */
#ifndef SCHED_PLACE_COPIES_H
#define SCHED_PLACE_COPIES_H

#include "sched/place/packing.h"

/* For a job that does not fit on the task's empty pool. `nodes` are those of the partition that
 * the job as a whole may use. Always fails. */
enum err_code copies_explain(struct packing_task *task, const struct bitmap *nodes,
                             struct err *err);

#endif
