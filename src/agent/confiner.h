/* confiner.h - adds a Confinement to what goes to a shepherd, and keeps the bookings in the spool.
 *
 * CPUs are picked only if the agent stands for one node, which is no larger than the host. What is
 * added to a message lives in the arena, and points into the Welcome.
 */
#ifndef AGENT_CONFINER_H
#define AGENT_CONFINER_H

#include "agent/inventory.h"
#include "base/arena.h"
#include "base/err.h"
#include "model/agent.pb-c.h"

struct confiner;

/* Remembers the CPUs of the attempts in the inventory. */
struct confiner *confiner_new(const struct inventory *inventory);
void confiner_free(struct confiner *confiner);

MUST_USE enum err_code confiner_fill_launch(struct confiner *confiner, const Welcome *welcome,
                                            Launch *launch, struct arena *arena, struct err *err);
void confiner_fill_orders(struct confiner *confiner, const Welcome *welcome, Orders *orders,
                          struct arena *arena);

/* When an attempt has ended, or has failed to start. */
void confiner_release(struct confiner *confiner, const AttemptId *id);

#endif
