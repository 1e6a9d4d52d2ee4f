/* privacy.h - what a reply may show of other users' jobs.
 *
 * A command line can hold a script (--wrap), variables (--export) and arguments, so only its owner
 * sees it. The driver passes every reply through here, whichever call it answers.
 */
#ifndef CORE_ACCESS_PRIVACY_H
#define CORE_ACCESS_PRIVACY_H

#include "core/core.h"

/* The reply as the caller may see it. It lives in the arena, and points into the original. */
const Reply *privacy_veil(const struct caller *caller, const Reply *reply, struct arena *arena);

#endif
