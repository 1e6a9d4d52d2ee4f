/* lodger.h - what an agent does differently in another scheduler's allocation.
 *
 * It listens on a port of its own, tells what it was given, and stops when it is dismissed or has
 * had no controller for too long. Every call but the first accepts NULL, for an agent that has its
 * host to itself.
 */
#ifndef AGENT_LODGER_H
#define AGENT_LODGER_H

#include <stdbool.h>

#include "base/arena.h"
#include "model/agent.pb-c.h"
#include "net/daemon.h"

struct lodger;

typedef void lodger_ended_fn(void *context, const Ended *ended);

/* *lodger is NULL unless the folder holds a lodging. lodger_free must follow, even on failure. */
MUST_USE enum err_code lodger_new(const struct daemon *daemon, lodger_ended_fn *ended,
                                  void *context, struct lodger **lodger, struct err *err);
void lodger_free(struct lodger *lodger);

/* The caller takes over the listening socket; -1 for NULL. */
int lodger_take_port(struct lodger *lodger);

void lodger_fill_hello(const struct lodger *lodger, Hello *hello);

/* With the allocation's own GPUs, and jobs' private space inside the agent's folder. */
const Welcome *lodger_adapt(const struct lodger *lodger, const Welcome *welcome,
                            struct arena *arena);

/* It counts as connected once it has been welcomed. */
void lodger_set_connected(struct lodger *lodger, bool is_connected);
void lodger_dismiss(struct lodger *lodger);

/* When an allocation ends, all its processes are signalled together, and a job may die before the
 * agent does. So a failure is passed on to `ended` only a moment later, if the agent is still
 * there. False if the end is not held back. */
bool lodger_hold(struct lodger *lodger, const Ended *ended);

#endif
