/* reload.h - having the usual cluster's controller read its site file again. */
#ifndef NET_RELOAD_H
#define NET_RELOAD_H

#include "net/client.h"

/* Then waits a little for the agents, which greet it anew. *health lives in the arena. */
MUST_USE enum err_code reload_site(struct arena *arena, Health **health, struct err *err);

#endif
