/* tasks.h - this node's tasks of the step, from their start until their last output is passed on.
 */
#ifndef STEP_TASKS_H
#define STEP_TASKS_H

#include "mpi/mpi.h"
#include "step/callers.h"
#include "step/place.h"

struct tasks;

/* Whether the order to end has come, by this very moment. It gets the host's context. */
typedef bool tasks_ending_fn(void *context);

/* Enters the working directory and starts them, for as long as the step is not ending. One that
 * cannot be started is reported as having failed. tasks_free accepts NULL. */
struct tasks *tasks_start(const struct place *place, struct callers *callers, struct mpi_host host,
                          tasks_ending_fn *has_begun_to_end);
void tasks_free(struct tasks *tasks);

/* Acts on anything that comes down but the start. */
void tasks_obey(struct tasks *tasks, const Down *down);
bool tasks_have_room(const struct tasks *tasks);

/* Each turn, before looking at how things stand. */
void tasks_advance(struct tasks *tasks);
void tasks_watch(struct tasks *tasks, struct loop *loop, bool has_room);

uint64_t tasks_input_taken(const struct tasks *tasks);
bool tasks_have_ended(const struct tasks *tasks);

/* Their epilogs too, and all their output is on its way. */
bool tasks_are_done(const struct tasks *tasks);

/* Tells the shepherd of the worst end. */
void tasks_report(const struct tasks *tasks);

#endif
