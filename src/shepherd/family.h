/* family.h - finding and signalling the descendants of a process.
 *
 * That process is a subreaper, so no double fork or new session takes one out of its family.
 */
#ifndef SHEPHERD_FAMILY_H
#define SHEPHERD_FAMILY_H

#include <sched.h>
#include <stddef.h>
#include <sys/types.h>

#include "shepherd/census.h"

/* The head is not a member. A zeroed one is all the caller's descendants. */
struct family {
    pid_t head;
    const pid_t *spared; /* left out, and by default so are their descendants */
    size_t spared_count;
    bool includes_their_descendants;
    bool spares_their_children; /* even so */
};

/* Makes the caller a subreaper. */
void family_found(void);

/* Whether the caller has any, zombies included. */
bool family_has_children(void);

/* Reaps the child if it ends in time, and gives its wait status; or else -1. */
int family_await(pid_t child, int patience_ms);

struct processes family_list(struct family family);

void family_signal(struct family family, int number);

/* SIGTERM, and SIGCONT so that stopped processes get it too. */
void family_terminate(struct family family);

/* Stops them all, even those that are forking. */
void family_suspend(struct family family);
void family_resume(struct family family);

/* Returns how many it found, zombies included; call it until that is none. */
size_t family_kill(struct family family);

/* Sets the affinity of every thread. */
void family_bind(struct family family, const cpu_set_t *cpus, size_t size);

#endif
