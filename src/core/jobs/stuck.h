/* stuck.h - telling the administrators of jobs that should be gone and are not, as when a process
 * waits on a hung mount. Their nodes are not drained, or any user with FUSE could drain them all.
 */
#ifndef CORE_JOBS_STUCK_H
#define CORE_JOBS_STUCK_H

#include "core/state.h"

/* For each beat. It looks at a part of the nodes, and so at all of them in the node_timeout. */
void stuck_look(struct core *core);

#endif
