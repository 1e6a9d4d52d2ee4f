/* feeder.h - reads the command's input, or its file, and sends it down the tree. It stays only a
 * little ahead of the task that has read most. */
#ifndef TREE_FEEDER_H
#define TREE_FEEDER_H

#include "model/call.pb-c.h"
#include "tree/borrowed.h"
#include "tree/branch.h"

enum {
    FEEDER_LEAD_BYTES = 2 << 20
};

struct feeder {
    struct branch *branch;
    const Redirect *redirect;
    int file;
    struct borrowed origin;
    bool is_terminal;
    bool has_ended;
    int failure; /* an errno */
    uint64_t sent;
    uint64_t taken; /* as the nodes report it */
    int64_t resting_until_ms;
};

/* Close it even if this fails. */
MUST_USE enum err_code feeder_open(struct feeder *feeder, const Plan *plan,
                                   const StepGranted *granted, struct branch *branch,
                                   struct err *err);
void feeder_close(struct feeder *feeder);

void feeder_watch(struct feeder *feeder, struct loop *loop);

#endif
