/* allotment.h - what a running job's steps have taken of its shares. */
#ifndef SCHED_STEPS_ALLOTMENT_H
#define SCHED_STEPS_ALLOTMENT_H

#include "base/bitmap.h"
#include "model/gpus.h"
#include "model/step.pb-c.h"

/* Of one share. */
struct allotment_part {
    struct bitmap *cpus; /* NULL until a step has taken any */
    gpu_set gpus;
    uint32_t cpu_count;
    uint64_t memory_mib;
};

struct allotment {
    size_t count;
    struct allotment_part parts[]; /* as in the placement */
};

/* The caller owns the result. allotment_free accepts NULL. */
struct allotment *allotment_new(const Placement *placement);
void allotment_free(struct allotment *allotment);

/* Takes or gives back one share of a step that step_lay_out made for this placement. */
void allotment_book(struct allotment *allotment, const Placement *placement, const Step *step,
                    const StepShare *share, bool holding);

#endif
