/* keeper.h - holds a step's processes together where there is no cgroup.
 *
 * The step's leader is the user's, who can kill it, and so cannot be their only subreaper. The
 * keeper stands above it with the shepherd's privilege. When the leader ends, the keeper kills all
 * that is left, and then ends in the same way as the leader did.
 */
#ifndef SHEPHERD_KEEPER_H
#define SHEPHERD_KEEPER_H

#include <sys/types.h>

/* Like fork, but the caller is given the keeper's pid, and the child is the keeper's. */
pid_t keeper_fork(void);

#endif
