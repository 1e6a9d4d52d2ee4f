/* warning.h - telling a job that it is being preempted, each thing once, whatever is repeated. */
#ifndef SHEPHERD_WARNING_H
#define SHEPHERD_WARNING_H

#include <stdbool.h>

#include "base/buf.h"
#include "model/agent.pb-c.h"

#define PREEMPTION_WORDS " DUE TO PREEMPTION"

/* A zeroed one has told nothing. Times are those of the controller, and only tell notices apart. */
struct warnings {
    int64_t warned_of_ms;
    int64_t suspended_for_ms;
    int64_t grace_end_ms; /* by the steady clock; 0 unless every process has been signalled */
    bool was_heard;       /* some process can have noticed a warning's signal */
};

/* Whom a job's own warning is for, whether of its time limit or of a preemption. */
SignalTarget warning_target(const WarningSignal *warning);

/* Whether the orders bring a warning that is new. If so, it gives the target of its signal. */
bool warnings_take(struct warnings *warnings, const Job *job, const Orders *orders,
                   SignalTarget *target);

/* Each writes to the job's output, through a child, if there is something new to say. */
void warnings_note_warning(const Job *job, const Preemption *preemption);
void warnings_note_suspension(struct warnings *warnings, const Job *job, const Orders *orders);

/* The line that follows the note of its end. */
void warnings_add_farewell(struct buf *out, const Preemption *preemption);

#endif
