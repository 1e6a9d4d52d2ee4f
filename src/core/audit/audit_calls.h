/* audit_calls.h - what the audit log says of each kind of call: a column of the table in calls.c.
 * Each is called once the call has succeeded.
 */
#ifndef CORE_AUDIT_AUDIT_CALLS_H
#define CORE_AUDIT_AUDIT_CALLS_H

#include "core/jobs/actions.h"

typedef void audit_fn(struct core *core, const struct caller *caller, const Call *call,
                      const Reply *reply);

/* For users' everyday calls, and for those whose answer notes all that there is to record. */
audit_fn audit_only_notes;

audit_fn audit_nodes;
audit_fn audit_reservation;
audit_fn audit_accounts;
audit_fn audit_token;
audit_fn audit_revocation;
audit_fn audit_statistics;
audit_fn audit_notices;
audit_fn audit_advisory;
audit_fn audit_reboots;

/* Before a deed is done: the id of its job, for the caller to free, or NULL if the deed is not
 * administrative. The second notes it afterwards. */
char *audit_deed_target(const struct deed *deed);
void audit_deed(const struct deed *deed, const char *target);

MUST_USE enum err_code audit_outside_deed(struct core *core, const OutsideDeed *deed,
                                          struct err *err);

#endif
