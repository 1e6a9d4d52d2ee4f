/* step_start.h - starts a drover-step, as net/tether.h describes. */
#ifndef SHEPHERD_STEP_START_H
#define SHEPHERD_STEP_START_H

#include "shepherd/containment.h"

struct step_start {
    const Launch *launch;
    const Confinement *confinement; /* may be NULL */
    const struct node *node;
    struct containment *containment;
    const Grant *grant;
    Step *step;
    uint32_t share;
};

/* Opens the step in the containment. The caller reaps the leader and closes the tether. A child
 * that cannot become drover-step says why in a report on the tether. */
MUST_USE enum err_code step_start(const struct step_start *order, pid_t *leader, int *tether,
                                  struct err *err);

#endif
