/* shepherd.h - the process that looks after an attempt, whether or not an agent is there.
 *
 * Its first connection brings the launch. Each later one is a new agent's, and replaces the last.
 * Once the attempt is forgotten, the first agent may send it another of the same owner's.
 */
#ifndef SHEPHERD_SHEPHERD_H
#define SHEPHERD_SHEPHERD_H

#include "shepherd/node.h"

/* For a child of the spawner, with SIGCHLD blocked and `child_signals` a signalfd for it. It exits
 * with status 0 only when it leaves no process behind. */
_Noreturn void shepherd_main(int listener, int child_signals, const struct node *node);

#endif
