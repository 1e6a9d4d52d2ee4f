/* entitlement.h - who may submit, to which partitions, and under which account and QOS. */
#ifndef CORE_ACCOUNTS_ENTITLEMENT_H
#define CORE_ACCOUNTS_ENTITLEMENT_H

#include "core/jobs/admission.h"

/* Fills in the request's account, QOS and member_group, and takes out the partitions that are
 * closed to the applicant, if any is left. The request names a partition, and is in the arena. */
MUST_USE enum err_code entitlement_settle(struct core *core, const struct applicant *applicant,
                                          JobRequest *request, struct arena *arena,
                                          struct err *err);

/* Whether a waiting job still has its account and QOS. If not, it gives the reason. */
MUST_USE enum err_code entitlement_check(struct core *core, const Job *record, Reason *reason,
                                         struct err *err);

/* All that entitlement_settle would let the applicant have. It lives in the arena. */
Entitlements *entitlement_list(struct core *core, const struct applicant *applicant,
                               struct arena *arena);

#endif
