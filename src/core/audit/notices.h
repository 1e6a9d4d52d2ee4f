/* notices.h - telling users, a condo's owners or the administrators something. A notice is stored
 * with the change that caused it, is mailed once that is durable, and `drover notices` lists it.
 */
#ifndef CORE_AUDIT_NOTICES_H
#define CORE_AUDIT_NOTICES_H

#include "core/state.h"

/* It is lent for the call. */
void notices_send(struct core *core, const Notice *notice);

/* Checks them all, and then sends them. */
MUST_USE enum err_code notices_send_all(struct core *core, const SendNotices *call,
                                        struct err *err);

#endif
