/* offers.h - which hosts and queues have what the -l of qstat or qhost names. */
#ifndef CLI_SGE_OFFERS_H
#define CLI_SGE_OFFERS_H

#include "cli/sge/queues.h"

/* Keeps the instances that offer every NAME[=VALUE] now. A name that the cluster does not know is
 * an error. */
MUST_USE enum err_code sge_keep_offering(struct sge_instances *instances,
                                         const ClusterInfo *cluster, const struct sge_list *wishes,
                                         struct arena *arena, struct err *err);

#endif
