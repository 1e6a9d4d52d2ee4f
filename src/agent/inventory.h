/* inventory.h - what an agent finds in the spool as it starts. */
#ifndef AGENT_INVENTORY_H
#define AGENT_INVENTORY_H

#include "base/arena.h"
#include "base/err.h"
#include "model/agent.pb-c.h"

struct inventory {
    char *incarnation;
    AttemptId *ids; /* once for each of an attempt's files */
    size_t id_count;
};

/* Makes the spool if there is none. The result lives in the arena. */
MUST_USE enum err_code inventory_take(struct inventory *inventory, struct arena *arena,
                                      struct err *err);

#endif
