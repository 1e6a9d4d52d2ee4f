/* workload.h - what users and administrators do, from the dice. Some of it is refused. */
#ifndef SIMULATION_WORKLOAD_H
#define SIMULATION_WORKLOAD_H

#include "command.h"

/* submissions.c */
void submit_anything(void);
void submit_storm(void);
Dependencies *some_dependencies(uint64_t below_id);

/* sessions.c: what srun and salloc go on to do. */
void attend_job(enum who who, uint64_t job_id);
void run_step(void);

/* job_commands.c */
void use_a_job(void);
/* It lasts until the next event. NULL if there is no leader, or no job of the kind was found. */
const Job *some_job(bool running);
void act_on_job(enum who who, JobAction action, JobRef *ref, JobEdit *edit);

/* administration.c */
void administer(void);
void act_on_nodes(char *nodes, NodeAction action);
/* Undoes what would hold jobs up for ever, and cancels those that can never run. There must be a
 * leader. */
void mend_everything(bool first);

#endif
