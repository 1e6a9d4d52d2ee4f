/* process.h - what /proc says of a cluster's processes, and waiting for them to end. */
#ifndef ADMIN_PROCESS_H
#define ADMIN_PROCESS_H

#include <stdbool.h>
#include <sys/types.h>

/* Whether it runs `program` in `folder`, and has been neither killed nor ended. */
bool process_serves(pid_t pid, const char *program, const char *folder);

bool process_has_argument(pid_t pid, const char *argument);

/* A pidfd, or -1 with errno set. */
int process_open(pid_t pid);

/* A process that has ended counts as signalled. */
bool process_signal(int pidfd, int number);

/* False if it is still there after `patience_ms`. */
bool process_await_end(int pidfd, int patience_ms);

/* Waits for those that run `program` in `folder`, and returns how many outlasted the patience. */
size_t process_await_all(const char *program, const char *folder, int patience_ms);

/* Of a subreaper: kills its children, and theirs as they come to it, until none is left. */
void process_kill_descendants(void);

#endif
