/* run_state.h - the insides of a run, for the files that implement run.h. */
#ifndef SHEPHERD_RUN_STATE_H
#define SHEPHERD_RUN_STATE_H

#include "shepherd/containment.h"
#include "shepherd/job_hooks.h"
#include "shepherd/run.h"
#include "shepherd/sampler.h"
#include "shepherd/script.h"
#include "shepherd/steps.h"
#include "shepherd/timetable.h"
#include "shepherd/warning.h"

enum {
    LEFTOVER_PATIENCE_MS = 500, /* for a `tee` to finish writing */
    LEFTOVER_GRACE_MS = 2000,
    FIRST_KILL_PAUSE_MS = 50,
};

enum phase {
    UNSTARTED, /* until its first orders; longer if it was launched while suspended */
    WORKING,
    ENDING, /* told to stop, or its script has exited */
    OVER,
    PREPARING, /* before all of those, while the prolog runs */
};

struct run {
    const Launch *launch;
    Launch moved; /* what `launch` points to, if its CPUs changed before its start */
    const struct node *node;
    struct tmp_folder *tmp_folder;
    struct arena arena;
    enum phase phase;
    struct containment *containment; /* NULL unless it is WORKING or ENDING */
    struct script script;            /* its pid is 0 once it is reaped */
    pid_t note_writer;
    struct prolog prolog;
    Orders first_orders; /* to be obeyed when the prolog is over */
    int64_t prolog_began_ms;
    struct timetable timetable;
    struct warnings warnings;
    struct sampler sampler;
    struct steps steps;
    StepEndCause steps_end_for;
    int64_t freeze_at_ms;
    uint32_t stop_signal; /* if it is to be sent in place of SIGTERM */
    int64_t terminate_at_ms;
    int64_t kill_at_ms;
    int64_t kill_pause_ms;
    Ended ended;
    Outcome outcome;
    struct err failure;
    bool is_superseded;
    bool is_hurried; /* it is killed as soon as its note is written */
    bool is_childless;
    bool is_measured;
};

/* run.c */
uint64_t run_job_id(const struct run *run);
bool run_has_script(const struct run *run);
void run_start(struct run *run);
void run_reap_prolog(struct run *run);

/* run_orders.c */
void run_freeze(struct run *run);

/* run_ending.c */
void run_finish(struct run *run);
void run_blame_failure(struct run *run, EndCause cause);
void run_wind_down(struct run *run, int64_t patience_ms, int64_t grace_ms);
void run_stop(struct run *run, EndCause cause, StopCause reason, const Preemption *preemption);
void run_kill_superseded(struct run *run);
void run_hurry(struct run *run);
bool run_may_have_steps(const struct run *run);
int64_t run_keep_time_ending(struct run *run, int64_t now_ms);

#endif
