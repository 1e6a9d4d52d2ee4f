/* daemon.h - what the controller and the agent do alike as they start and stop.
 *
 * Each is run as `drover-NAME --dir DIR [--log-level LEVEL] [--ready-fd FD]`, stays in the
 * foreground, logs to standard error, and stops cleanly on SIGTERM or SIGINT.
 */
#ifndef NET_DAEMON_H
#define NET_DAEMON_H

#include <event2/event.h>

#include "base/err.h"

struct daemon {
    char *folder; /* absolute; it is also the working directory */
    const char *log_level;
    struct event_base *loop;
    int ready_fd;
};

/* Sets up, calls daemon_run, and cleans up. */
typedef enum err_code daemon_fn(struct daemon *daemon, struct err *err);

/* The whole of main(). It takes an exclusive flock on DIR/NAME.pid and writes the pid there, so a
 * daemon is alive exactly while that lock is held. If `serve` fails before it is ready, the
 * message goes to FD as well as to the log. */
int daemon_main(const char *name, int argc, char **argv, daemon_fn *serve);

/* Closes FD with nothing written, which tells the starter that all is well, and runs the loop
 * until a signal or event_base_loopbreak stops it. */
void daemon_run(struct daemon *daemon);

#endif
