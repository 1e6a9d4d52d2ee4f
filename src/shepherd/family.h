/* family.h - finding and signalling a job's processes: all the descendants of the caller.
 *
 * The caller is a subreaper, so no double fork or new session takes a process out of its family.
 */
#ifndef SHEPHERD_FAMILY_H
#define SHEPHERD_FAMILY_H

#include <stddef.h>
#include <sys/types.h>

/* Makes the caller a subreaper. */
void family_found(void);

void family_signal(int number);

/* SIGTERM, and SIGCONT so that stopped processes get it too. */
void family_terminate(void);

/* Stops them all, even those that are forking. */
void family_suspend(void);
void family_resume(void);

/* SIGKILL for all but the `spared` children and their descendants. Returns how many it found,
 * zombies included; call it until that is none. */
size_t family_kill(const pid_t *spared, size_t spared_count);

#endif
