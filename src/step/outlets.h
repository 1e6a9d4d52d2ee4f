/* outlets.h - the tasks' output and errors, on their way up the tree or into this node's files. */
#ifndef STEP_OUTLETS_H
#define STEP_OUTLETS_H

#include <sys/types.h>

#include "base/err.h"
#include "step/callers.h"
#include "step/place.h"

struct outlets;

/* outlets_free accepts NULL. */
struct outlets *outlets_new(const struct place *place, struct callers *callers);
void outlets_free(struct outlets *outlets);

/* Gives the task's end of stream 1 or 2, for the caller to close; -1 if it is discarded. */
MUST_USE enum err_code outlets_open(struct outlets *outlets, size_t local, int stream,
                                    int *task_end, struct err *err);

/* In place of that, for a task with a terminal. Takes over the descriptor. */
void outlets_adopt_terminal(struct outlets *outlets, size_t local, int master);

/* The group to tell, where closing its stream would not, that the reader has gone; or 0. */
void outlets_set_writer(struct outlets *outlets, size_t local, pid_t group);

/* While `has_room` is false nothing is read, so the tasks wait. */
void outlets_watch(struct outlets *outlets, struct loop *loop, bool has_room);

/* Passes on a task's last words, so that they come before the news of its end. */
void outlets_hear_out(struct outlets *outlets, size_t local);

/* The reader of the stream has gone. */
void outlets_break(struct outlets *outlets, int stream);

/* For when the tasks have ended: what they left running is not waited for long. */
void outlets_wind_up(struct outlets *outlets);
bool outlets_are_closed(const struct outlets *outlets);

#endif
