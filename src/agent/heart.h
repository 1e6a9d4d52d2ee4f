/* heart.h - the agent's heartbeats, by which it also notices a connection that is silently dead.
 *
 * Silence is counted in beats, so an agent that was itself stalled does not blame the controller.
 */
#ifndef AGENT_HEART_H
#define AGENT_HEART_H

#include <stdint.h>

#include "agent/uplink.h"

struct heart;

struct heart *heart_new(struct event_base *loop, struct uplink *uplink);
void heart_free(struct heart *heart);

/* While the uplink is connected. `period_ms` is 0 if no Welcome has told it. */
void heart_start(struct heart *heart, uint32_t period_ms);
void heart_stop(struct heart *heart);

/* For each message from the controller. */
void heart_heard(struct heart *heart);

#endif
