/* gpus_and_licences.h - the GPUs and licences of a demand, resolved against the site. */
#ifndef SCHED_DEMAND_GPUS_AND_LICENCES_H
#define SCHED_DEMAND_GPUS_AND_LICENCES_H

#include "sched/demand/demand.h"

/* The demand has its other numbers already. The chunk has been through gpus_settle. */
MUST_USE enum err_code demand_read_gpus(struct demand *demand, const struct site *site,
                                        const Chunk *chunk, struct err *err);

MUST_USE enum err_code demand_read_licences(struct demand *demand, const struct site *site,
                                            const Resources *resources, struct err *err);

#endif
