/* spares.h - v1 cgroups that short jobs leave empty, for later jobs to take.
 *
 * Making and removing a v1 cgroup costs more than a trivial job does. Renaming is cheap, and lets
 * only one taker win. `folder` is the path of a job's cgroup in one hierarchy, named by claim.h.
 */
#ifndef SHEPHERD_SPARES_H
#define SHEPHERD_SPARES_H

#include <stdbool.h>

/* Both return whether a cgroup was renamed, to `folder` or from it. */
bool spares_take(const char *folder);
bool spares_give(const char *folder);

#endif
