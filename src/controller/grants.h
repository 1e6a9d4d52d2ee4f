/* grants.h - turns the core's answer to CreateStep or JoinStep into one that agents will honour. */
#ifndef CONTROLLER_GRANTS_H
#define CONTROLLER_GRANTS_H

#include "model/call.pb-c.h"
#include "site/site.h"
#include "tls/grant.h"

/* For `granted->grant`, in the arena, from its job and step. `asking_node` is the node whose agent
 * relayed the call, or NULL. */
Grant *grants_issue(const struct grant_key *key, const struct site *site, const char *asking_node,
                    const StepGranted *granted, struct arena *arena);

#endif
