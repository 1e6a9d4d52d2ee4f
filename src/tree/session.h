/* session.h - a command at the top of a step's tree: runs a granted step to its end, or joins one
 * that is running, and carries its input and output.
 *
 * The session reads descriptor 0, writes 1 and 2, and looks after the terminal. It blocks SIGPIPE,
 * SIGTTIN and SIGWINCH; every other signal is the caller's. It prints no message of its own. Any
 * call but session_run and session_free may be made from a callback.
 */
#ifndef TREE_SESSION_H
#define TREE_SESSION_H

#include <stdbool.h>
#include <stdint.h>

#include "base/arena.h"
#include "base/err.h"
#include "model/call.pb-c.h"
#include "model/tree.pb-c.h"

struct session;

/* Any may be NULL. Nodes are places among the step's shares. */
struct session_events {
    void (*node_started)(void *context, uint32_t node);
    /* `expected`: it died of SIGPIPE after the reader of the output had gone, which a shell would
     * not mention. A task that could not be executed comes here too, with exit->failure. */
    void (*task_ended)(void *context, const TaskExit *exit, bool expected);
    /* The session is killing the tasks, for plan->kill_on_bad_exit (`abort` is NULL) or at a
     * task's wish. Called at most once. */
    void (*killing)(void *context, const Abort *abort);
    void (*warning)(void *context, const char *text);
};

/* All that it points to must outlast the session. */
struct session_setup {
    const StepGranted *granted;
    /* For a guest only the streams, label and pty count, and the streams cannot be files. */
    const Plan *plan;
    bool guest; /* beside the command that drives the step, which does not depend on it */
    struct session_events events;
    void *context;
};

/* Reads "all", "none", a rank below `tasks`, or else a file's pattern. NULL for NULL. */
Redirect *session_parse_redirect(const char *text, uint32_t tasks, struct arena *arena);

/* Opens the files that the plan leaves to the command. Nothing is started until session_run. */
MUST_USE enum err_code session_new(const struct session_setup *setup, struct session **session,
                                   struct err *err);
void session_free(struct session *session);

/* Returns when every task has ended and all output is written, or on session_give_up. It fails if
 * a node was lost or output could not be written. The terminal is as it was found. */
MUST_USE enum err_code session_run(struct session *session, struct err *err);

/* The worst end so far: a signal before any status, else the highest status. The tasks that the
 * session killed do not hide the one that it killed them for. */
Outcome session_outcome(const struct session *session);

/* To every task, and the processes of its group. */
void session_signal(struct session *session, int signal);

/* Makes session_run return at once. The tasks are left for the controller to cancel. */
void session_give_up(struct session *session);

/* Says that the step is over on its nodes, so a broken link is not worth mending. Output that has
 * arrived, or still can, is written first. */
void session_stop_mending(struct session *session);

/* Whether the link to the first node has a connection just now. */
bool session_is_connected(const struct session *session);

typedef void session_fn(void *context);

/* Calls `ready` whenever `fd` is readable or hung up. */
void session_watch(struct session *session, int fd, session_fn *ready, void *context);

/* Calls `due` once, unless the session ends first. */
void session_after(struct session *session, int64_t delay_ms, session_fn *due, void *context);

#endif
