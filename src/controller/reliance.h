/* reliance.h - which changes must be durable before a call's reply may leave.
 *
 * For most calls that is all of them. But scripts poll a job or the nodes, and on a busy cluster
 * would each wait for two commits of other people's jobs.
 */
#ifndef CONTROLLER_RELIANCE_H
#define CONTROLLER_RELIANCE_H

#include "model/call.pb-c.h"
#include "model/changes.h"

/* Whether some changes have no bearing on the reply. */
bool reliance_is_narrow(const Call *call, const Reply *reply);

/* Only for a call whose reliance is narrow. */
bool reliance_covers(const Call *call, const struct changes *changes);

#endif
