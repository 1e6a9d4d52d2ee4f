/* script.h - a job's script: its file, and the children that act as the job's owner.
 *
 * Only those children touch the owner's paths, so a hung mount or a FIFO holds up no shepherd.
 * The caller reaps them.
 */
#ifndef SHEPHERD_SCRIPT_H
#define SHEPHERD_SCRIPT_H

#include <stdbool.h>
#include <sys/types.h>

#include "base/err.h"
#include "model/agent.pb-c.h"
#include "shepherd/containment.h"
#include "shepherd/node.h"

struct script {
    pid_t pid;
    int complaints; /* a pipe that holds the cause, if the child could not become the script */
    int log;        /* of an errand: a file in memory with all that it prints */
};

/* Into the spool, where only the owner can read it. It takes over the file of `previous`, which is
 * NULL or a forgotten attempt of the same owner's. */
MUST_USE enum err_code script_save(const Launch *launch, const AttemptId *id,
                                   const AttemptId *previous, struct err *err);

MUST_USE enum err_code script_start(struct script *script, const Launch *launch,
                                    const AttemptId *id, const struct node *node,
                                    struct containment *containment, struct err *err);

/* Once the child is reaped: whether it failed before the script could run, and if so why. */
bool script_failed_to_start(const struct script *script, EndCause *cause, struct err *err);

/* Starts a child that leaves a note in the job's error file, and returns its pid, or -1. `event`
 * is a word such as CANCELLED, and `why` is empty or like " DUE TO TIME LIMIT". `line` follows the
 * note, unless it is NULL. */
pid_t script_leave_note(const Job *job, const char *event, const char *why, const char *line);
pid_t script_note_out_of_memory(const Job *job, const char *explanation);

/* Likewise, one that removes the files which a job that succeeds does not want; -1 if there are
 * none. */
pid_t script_remove_outputs(const Job *job);

#endif
