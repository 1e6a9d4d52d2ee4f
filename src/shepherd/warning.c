#include "shepherd/warning.h"

#include <inttypes.h>

#include "base/clock.h"
#include "model/preemption.h"
#include "shepherd/script.h"

SignalTarget warning_target(const WarningSignal *warning)
{
    if (warning->to_every_process)
        return SIGNAL_TARGET__EVERY_PROCESS;
    return warning->to_script ? SIGNAL_TARGET__SCRIPT : SIGNAL_TARGET__STEPS;
}

bool warnings_take(struct warnings *warnings, const Job *job, const Orders *orders,
                   SignalTarget *target)
{
    const Preemption *preemption = orders->preemption;
    if (!preemption || preemption->carried_out || preemption->notice_ms == warnings->warned_of_ms)
        return false;
    warnings->warned_of_ms = preemption->notice_ms;
    const WarningSignal *own = preemption->is_own_signal ? job->request->batch->warning : NULL;
    *target = own ? warning_target(own) : SIGNAL_TARGET__EVERY_PROCESS;
    if (*target == SIGNAL_TARGET__EVERY_PROCESS && preemption_is_impending(preemption))
        warnings->grace_end_ms = clock_steady_ms() + preemption->due_ms - preemption->notice_ms;
    return true;
}

static void add_line(struct buf *out, const Preemption *preemption, const char *sequel)
{
    buf_add_text(out, "drover: this job is preempted: ");
    preemption_add_cause(out, preemption);
    buf_printf(out, ". %s.", sequel);
}

void warnings_note_warning(const Job *job, const Preemption *preemption)
{
    AUTO_BUF struct buf sequel = {0};
    AUTO_BUF struct buf line = {0};
    buf_printf(&sequel, "It has %" PRId64 " s before it is %s",
               (preemption->due_ms - preemption->notice_ms + 999) / 1000,
               preemption_is_impending(preemption) ? "stopped" : "suspended");
    add_line(&line, preemption, sequel.data);
    script_leave_note(job, "WARNED", PREEMPTION_WORDS, line.data);
}

void warnings_note_suspension(struct warnings *warnings, const Job *job, const Orders *orders)
{
    const Preemption *preemption = orders->preemption;
    if (!orders->suspended || !preemption || !preemption->carried_out ||
        preemption->notice_ms == warnings->suspended_for_ms)
        return;
    warnings->suspended_for_ms = preemption->notice_ms;
    AUTO_BUF struct buf line = {0};
    add_line(&line, preemption, "Its clock is stopped, and it goes on when its CPUs are free");
    script_leave_note(job, "SUSPENDED", PREEMPTION_WORDS, line.data);
}

void warnings_add_farewell(struct buf *out, const Preemption *preemption)
{
    add_line(out, preemption,
             preemption->mode == PREEMPT_MODE__PREEMPT_REQUEUE
                 ? "It will run again from the start, and this attempt is not charged"
                 : "It will not run again, and is not charged");
}
