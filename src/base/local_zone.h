/* local_zone.h - the time zone in which this process reads and shows times. */
#ifndef BASE_LOCAL_ZONE_H
#define BASE_LOCAL_ZONE_H

#include "base/arena.h"

/* Its name, as far as that can be told, and else empty. It lives as long as the arena. */
char *local_zone_name(struct arena *arena);

/* The same for the machine's own, whatever TZ says. */
char *local_zone_machine_name(struct arena *arena);

/* NULL stands for the machine's own. */
void local_zone_set(const char *name);

#endif
