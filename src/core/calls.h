/* calls.h - the table of calls: who may make each, what it needs first, and what answers it.
 *
 * Its reply, and whether it is durable, are in model/call_traits.h.
 *
 * Private to src/core. call_handling.c takes every call through it.
 */
#ifndef CORE_CALLS_H
#define CORE_CALLS_H

#include "core/access/permission.h"
#include "core/audit/audit_calls.h"
#include "core/core.h"

struct asking {
    struct core *core;
    const struct caller *caller;
    const Call *call;
    struct arena *arena;
    Reply *reply;
    const JobList *recalled; /* NULL if nothing was needed of the history */
};

struct call_kind {
    enum operation operation;
    /* NULL if it is not for core_answer. */
    enum err_code (*answer)(const struct asking *asking, struct err *err);
    bool sees_to_retries; /* by itself, so no answer is stored */
    bool through_sink;
    bool needs_names; /* of the caller and their groups, which the driver looks up first */
    audit_fn *audit;  /* without one, a durable call is recorded as it is noted, or else whole */
};

/* Never NULL: an unknown call has an empty row. */
const struct call_kind *call_kind_of(const Call *call);

#endif
