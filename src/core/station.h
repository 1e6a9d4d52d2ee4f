/* station.h - a caller's roles, by name, so that the portal can offer what they may do. */
#ifndef CORE_STATION_H
#define CORE_STATION_H

#include "core/state.h"

/* It lives in the arena. */
Station *station_of(const struct core *core, const struct caller *caller, struct arena *arena);

#endif
