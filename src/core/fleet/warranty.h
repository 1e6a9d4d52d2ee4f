/* warranty.h - the site's minimum, and notices before a warranty ends or a node retires. */
#ifndef CORE_FLEET_WARRANTY_H
#define CORE_FLEET_WARRANTY_H

#include "core/fleet/assets.h"

/* Only a node's can be, and only if both its purchase and its end are known. */
bool warranty_is_short(const struct site *site, const Asset *asset);

/* The instant after its last day. */
int64_t warranty_over_ms(const struct core *core, const char *last_day);

/* Sends those that are due and unsent. Returns when the next is due; 0 for never. */
int64_t warranty_send_notices(struct core *core);

#endif
