/* source.h - reads the command's input, or its file, and sends it down the tree. It stays only a
 * little ahead of the task that has read most. */
#ifndef TREE_SOURCE_H
#define TREE_SOURCE_H

#include "model/call.pb-c.h"
#include "tree/borrowed.h"
#include "tree/branch.h"

enum {
    SOURCE_LEAD_BYTES = 2 << 20
};

struct source {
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
MUST_USE enum err_code source_open(struct source *source, const Plan *plan,
                                   const StepGranted *granted, struct branch *branch,
                                   struct err *err);
void source_close(struct source *source);

void source_watch(struct source *source, struct loop *loop);

#endif
