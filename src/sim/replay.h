/* replay.h - runs a trace through the core, on a simulated clock.
 *
 * At each instant every completion is applied, then every arrival, and then the core works.
 */
#ifndef SIM_REPLAY_H
#define SIM_REPLAY_H

#include "model/condo_tally.h"
#include "sim/machine.h"
#include "sim/trace.h"

/* A job's last attempt, in the trace's seconds. */
struct fate {
    int64_t start_s;
    int64_t end_s;
    int64_t run_s; /* without its suspensions */
    uint32_t cpus; /* what it held, which is more than it asked for where nodes are given whole */
    bool ran;
    bool is_lost; /* to a preemption, after which it did not run again */
};

/* It refers to the trace and the machine, and owns the rest. A zeroed one is empty. */
struct replay {
    const struct trace *trace;
    const struct machine *machine;
    struct fate *fates;       /* one for each of the trace's jobs */
    struct skips skips;       /* the trace's own too */
    struct condo_tally tally; /* of every attempt, in one period; empty if there are no condos */
};

MUST_USE enum err_code replay_run(struct replay *replay, const struct trace *trace,
                                  const struct machine *machine, struct err *err);
void replay_free(struct replay *replay);

#endif
