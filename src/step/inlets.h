/* inlets.h - the tasks' input. Each reads at its own pace. One that falls far behind slows the
 * others, but one that has stopped reading does not: its input is set aside on disk. */
#ifndef STEP_INLETS_H
#define STEP_INLETS_H

#include "base/err.h"
#include "step/callers.h"
#include "step/place.h"

struct inlets;

/* inlets_free accepts NULL. */
struct inlets *inlets_new(const struct place *place, struct callers *callers);
void inlets_free(struct inlets *inlets);

/* Gives the task's end, for the caller to close; -1 if it has no input. */
MUST_USE enum err_code inlets_open(struct inlets *inlets, size_t local, int *task_end,
                                   struct err *err);

/* In place of that, for a task with a terminal. Takes over the descriptor. */
void inlets_adopt_terminal(struct inlets *inlets, size_t local, int master);

/* Ends a task's input, whatever it has left unread. */
void inlets_close(struct inlets *inlets, size_t local);

bool inlets_have_room(const struct inlets *inlets);
void inlets_add(struct inlets *inlets, const Input *input);

/* Writes what the tasks can take now, and has the loop wake when they can take more. */
void inlets_feed(struct inlets *inlets);
void inlets_watch(struct inlets *inlets, struct loop *loop);

/* How much the task that is furthest ahead has been given. */
uint64_t inlets_most_taken(const struct inlets *inlets);

#endif
