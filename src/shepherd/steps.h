/* steps.h - the steps that a shepherd hosts. Each starts at most once, and ends when its last
 * process has.
 *
 * drover-step is the user's, so nothing here waits for it or trusts what it says. Messages are
 * only borrowed. Times are of the steady clock.
 */
#ifndef SHEPHERD_STEPS_H
#define SHEPHERD_STEPS_H

#include "base/arena.h"
#include "model/dial.pb-c.h"
#include "model/tether.pb-c.h"
#include "shepherd/containment.h"
#include "shepherd/step_ends.h"
#include "shepherd/timetable.h"

struct hosted_step;

/* Only the first four fields are for the caller to fill; the rest start as zeros. */
struct steps {
    const Launch *launch;
    const struct node *node;
    const struct timetable *timetable; /* the job's: steps' limits count its running time */
    struct containment *containment;   /* NULL until steps may start */

    struct hosted_step *running;
    struct step_ends ends;
    Confinement *moved_to; /* NULL while the job has the CPUs of its launch */
    bool stopping;
};

/* Once none is running. */
void steps_free(struct steps *steps);

/* Whether the job may be given new processes now. */
MUST_USE enum err_code steps_check_open(const struct steps *steps, struct err *err);

/* Passes a copy of the connection to the step's drover-step, which is started if need be. The
 * agent has verified the grant. */
MUST_USE enum err_code steps_connect(struct steps *steps, const Grant *grant, Step *step,
                                     uint32_t share, int connection, struct err *err);

/* Adds what each running step uses. */
void steps_measure(const struct steps *steps, struct arena *arena, NodeReply *reply);

/* For the parts of the orders that are about steps. */
void steps_obey(struct steps *steps, const Orders *orders);

/* `only` is a step's id, or NULL for all. */
void steps_signal(const struct steps *steps, uint32_t number, const uint32_t *only);

StepEndCause steps_end_cause(StopCause stop);

/* No more may start, and each is told that it must end. The caller sends the SIGTERM, and kills
 * the whole job at `kill_at_ms`. It may be repeated with an earlier time. */
void steps_stop(struct steps *steps, StepEndCause cause, int64_t kill_at_ms);

/* Tell it of every child that has ended. */
void steps_reaped(struct steps *steps, pid_t pid, int status);

/* Does what is due, and returns when more is, or TIMETABLE_NEVER. */
int64_t steps_keep_time(struct steps *steps, int64_t now_ms);

#endif
