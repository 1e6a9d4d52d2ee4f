/* preemption.h - facts that follow from the records of preemption. */
#ifndef MODEL_PREEMPTION_H
#define MODEL_PREEMPTION_H

#include <stdbool.h>

#include "base/buf.h"
#include "base/err.h"
#include "model/account.pb-c.h"
#include "model/job.pb-c.h"

/* "requeue", "suspend" or "cancel". */
const char *preempt_mode_name(PreemptMode mode);
MUST_USE enum err_code preempt_mode_parse(const char *name, PreemptMode *mode, struct err *err);

/* "job 12 of alice, an owner of the condo physics, needed its resources". */
void preemption_add_cause(struct buf *out, const Preemption *preemption);

/* Whether the attempt's work is thrown away. It accepts NULL. */
bool preemption_loses_work(const Preemption *preemption);

/* Whether the attempt has been told to leave, and is still in its grace. It accepts NULL. */
bool preemption_is_impending(const Preemption *preemption);

/* Fails if some QOS could preempt itself, by way of others or not. */
MUST_USE enum err_code preemption_check_order(Qos *const *all, size_t count, struct err *err);

#endif
