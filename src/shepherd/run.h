/* run.h - one attempt's life on its node, from its launch until its last process is gone.
 *
 * Nothing here waits for the job. A process holds one run at a time, and all its children belong to
 * it.
 */
#ifndef SHEPHERD_RUN_H
#define SHEPHERD_RUN_H

#include <stdint.h>

#include "model/agent.pb-c.h"
#include "shepherd/node.h"
#include "shepherd/step_ends.h"
#include "shepherd/tmp_folder.h"

struct run;

/* Starts the prolog, and after it the script, if that runs on this node, unless the job is
 * suspended or already stopping. The arguments must outlive the run. */
struct run *run_begin(const Launch *launch, AttemptId *id, const struct node *node,
                      struct tmp_folder *tmp_folder, int64_t start_ms);

/* Once it has ended. */
void run_free(struct run *run);

void run_obey(struct run *run, const Orders *orders);
void run_note(const struct run *run, const char *note);
void run_signal(const struct run *run, uint32_t number, SignalTarget target, uint32_t step);

/* For ToAgent.node_call. */
void run_answer(struct run *run, ProtobufCBinaryData call, int connection);

/* For the caller to send. */
struct step_ends *run_step_ends(struct run *run);

/* Call when a child has ended. */
void run_reap(struct run *run);

/* Does what is due, which may end the run, and returns how long until more is, as a timeout for
 * poll. */
int run_keep_time(struct run *run);

/* NULL while it has not ended. */
Ended *run_end(struct run *run);

#endif
