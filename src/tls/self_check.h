/* self_check.h - what a machine can tell of its own part of a cluster, for `drover doctor`. It
 * changes nothing, and may be called from any thread. Results live in the arena. */
#ifndef TLS_SELF_CHECK_H
#define TLS_SELF_CHECK_H

#include "base/arena.h"
#include "model/examination.pb-c.h"

/* It touches nothing outside the cluster's folder. */
Vitals *self_check_folder(const char *folder, struct arena *arena);

/* That, the programs and the portal. A mount or a name service can keep it for ever. */
Vitals *self_check(const char *folder, int patience_ms, struct arena *arena);

#endif
