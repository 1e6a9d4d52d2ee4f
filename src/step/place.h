/* place.h - what drover-step knows of its step and its node. It lasts as long as the process. */
#ifndef STEP_PLACE_H
#define STEP_PLACE_H

#include <sys/resource.h>

#include "model/tether.pb-c.h"
#include "model/tree.pb-c.h"

/* A `local` is a task's number among those of this node. */
struct place {
    const StepSetup *setup;
    const StepShare *share;
    const Start *start;
    const Plan *plan;
    unsigned display;         /* its number on this node; 0 unless one is forwarded */
    struct rlimit open_files; /* as it was before drover-step raised its own */
};

/* The job's $TMPDIR. */
const char *place_tmp_folder(const struct place *place);

#endif
