/* joining.h - what sattach and sbcast share: finding a running job or step by its name. What the
 * calls return lives in the arena. */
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

/* Runs the session until it ends, a signal such as SIGINT comes, or its link has been broken for
 * `patience_s`. Gives that signal, or 0. */
MUST_USE enum err_code joining_run(struct session *session, int64_t patience_s, int *signal,
                                   struct err *err);

#endif
