/* spawner.h - the agent's end of drover-shepherd, the small process that forks the shepherds.
 *
 * All that the spawner is ever sent is listening sockets. If it dies, another is started:
 * at once if it was killed, or else at the next launch.
 */
#ifndef AGENT_SPAWNER_H
#define AGENT_SPAWNER_H

#include <stdbool.h>

#include "base/err.h"
#include "net/daemon.h"

struct spawner;

/* Also raises the agent's limit on open files, which spawners and so jobs do not inherit. */
struct spawner *spawner_new(const struct daemon *daemon);

/* The process stays for as long as it has shepherds. With `await_exit`, this waits a while for
 * that to end. */
void spawner_free(struct spawner *spawner, bool await_exit);

/* Starts the process unless it is running. */
MUST_USE enum err_code spawner_start(struct spawner *spawner, struct err *err);

/* 0 while there is none. */
pid_t spawner_pid(const struct spawner *spawner);

/* Takes over `listener`. If no shepherd comes of it, its connections are closed. */
void spawner_request(struct spawner *spawner, int listener);

#endif
