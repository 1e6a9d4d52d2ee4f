/* joining.h - what sattach and sbcast share: finding a running job or step by its name, and
 * running a session with it. What the calls return lives in the arena. */
#ifndef CLI_JOINING_H
#define CLI_JOINING_H

#include "tree/session.h"

struct step_name {
    uint64_t job_id;
    bool has_step;
    uint32_t step;
};

/* Reads "12", "12.0" or "12_3.0". For an array's task it asks the controller. */
MUST_USE enum err_code joining_read_name(const char *text, struct arena *arena,
                                         struct step_name *name, struct err *err);

MUST_USE enum err_code joining_join(struct step_name name, struct arena *arena,
                                    StepGranted **granted, struct err *err);

struct joining_end {
    Outcome outcome;
    int signal; /* that was sent to this command, or 0 */
};

/* Runs a session until it ends, a signal such as SIGINT comes, or its link has been broken for
 * `patience_s`. */
MUST_USE enum err_code joining_run(const struct session_setup *setup, int64_t patience_s,
                                   struct joining_end *end, struct err *err);

#endif
