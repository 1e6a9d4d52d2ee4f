/* statistics.h - the core's counts of jobs and of the scheduler's work. They are not stored. */
#ifndef CORE_STATISTICS_H
#define CORE_STATISTICS_H

#include "core/core.h"
#include "sched/queue/queue.h"

struct job;

/* A zeroed one has counted nothing. */
struct statistics {
    uint64_t submitted;
    uint64_t started;
    uint64_t completed;
    uint64_t cancelled;
    uint64_t failed;
    struct queue_counts at_reset;
};

void statistics_note_submission(struct core *core, const struct job *job);
void statistics_note_end(struct core *core, const struct job *job);

/* Keeps the totals of what waits and runs. */
void statistics_count(struct core *core, struct job *job, bool is_indexed);

/* The core's part of the answer, in the arena. */
Statistics *statistics_read(struct core *core, bool reset, struct arena *arena);

/* Grows with each pass of the scheduler. */
uint64_t statistics_passes(const struct core *core);

#endif
