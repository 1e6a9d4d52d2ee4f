/* power.h - the site's reboot and power-off hooks, run on a thread, once for each order.
 *
 * Neither has a default. A rehearsal never runs them, since its site file may be a real cluster's,
 * and the hooks would then take this machine down.
 */
#ifndef AGENT_POWER_H
#define AGENT_POWER_H

#include <stdbool.h>

#include "model/agent.pb-c.h"
#include "net/daemon.h"

struct power;

/* Called from the loop. The result is borrowed. */
typedef void power_done_fn(void *context, const PowerResult *result);

/* The caller frees the result, even after a failure. */
MUST_USE enum err_code power_new(const struct daemon *daemon, bool is_real, power_done_fn *done,
                                 void *context, struct power **power, struct err *err);

/* Kills a hook that is running. Accepts NULL. */
void power_free(struct power *power);

/* Both are copied. A repeat of the last order only gets its result again. */
void power_obey(struct power *power, const Welcome *welcome, const PowerOrder *order);

#endif
