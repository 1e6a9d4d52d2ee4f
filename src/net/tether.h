/* tether.h - the control socket between a job's shepherd and one of its drover-steps.
 *
 * The shepherd runs drover-step from the programs' folder, with no arguments, as the job's owner,
 * inside the step's containment, with the job's limits, in a session of its own and in "/". Its
 * environment has nothing of the user's, descriptors 0 to 2 are /dev/null, and the tether is
 * descriptor 3. It is started when the step is first dialled on the node, so a connection follows
 * the set-up at once; later ones are new tries of that caller, or other callers such as sattach.
 * All come from the job's owner.
 *
 * Every signal is blocked in drover-step, and should stay so: those sent to all of a job's
 * processes reach it too. It unblocks them in its tasks.
 *
 * After an order to end, the shepherd itself signals the step's other processes: with SIGTERM, or
 * with SIGKILL if only the step was cancelled. So drover-step starts no more tasks, passes on
 * their last output and their ends, reports, and exits. A task that it forked while the order was
 * on its way may have been missed; the order is then on the tether by the time the fork returns.
 * It is killed if it lingers. Whenever it exits, all that is left of the step is killed.
 */
#ifndef NET_TETHER_H
#define NET_TETHER_H

#include <stdbool.h>

#include "base/arena.h"
#include "base/err.h"
#include "model/tether.pb-c.h"

#define TETHER_PROGRAM "drover-step"

enum {
    TETHER_FD = 3
};

/* For drover-step. */

/* Comes first, and makes TETHER_FD close-on-exec. The set-up lives in the arena. It has a step, a
 * grant and a whole job, and its share is one of the step's. */
MUST_USE enum err_code tether_read_setup(struct arena *arena, StepSetup **setup, struct err *err);

enum tether_news {
    TETHER_NOTHING,
    TETHER_CONNECTION,
    TETHER_SIGNAL,
    TETHER_END,
    TETHER_BROKEN, /* the shepherd is gone, and the step is about to be killed */
};

struct tether_event {
    enum tether_news news;
    int connection; /* non-blocking and close-on-exec; the caller closes it */
    int signal;
    StepEndCause cause;
};

/* Call when TETHER_FD is readable. It never waits. */
struct tether_event tether_receive(void);

/* The same, but a connection's dial is left for the caller to answer or refuse. */
struct tether_event tether_receive_unanswered(void);

/* The last report counts. Without one, the step has drover-step's own status. */
void tether_report(uint32_t exit_status, uint32_t signal, const char *explanation);

/* For the shepherd, and for tests that stand in for it. None of these waits. */

/* Makes a tether with the set-up already on it. Both ends are close-on-exec. */
MUST_USE enum err_code tether_open(const StepSetup *setup, int *own_end, int *step_end,
                                   struct err *err);

/* False if drover-step is gone or is not reading. A connection is only copied. */
bool tether_pass_connection(int tether, int connection);
bool tether_pass_signal(int tether, uint32_t number);
bool tether_order_end(int tether, StepEndCause cause);

/* Once drover-step is gone: its last report, in the arena, or NULL. */
FromStep *tether_read_report(int tether, struct arena *arena);

#endif
