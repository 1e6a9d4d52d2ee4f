/* pass.h - the walk down the lane order that finds the next job to start. Private to src/sched. */
#ifndef SCHED_QUEUE_PASS_H
#define SCHED_QUEUE_PASS_H

#include "sched/queue/state.h"

/* The next call begins again at the first lane; if the pass presses on, the next round does. The
 * second also forgets the reservations. */
void pass_restart(struct queue *queue);
void pass_start_over(struct queue *queue);

/* Drops at once all that the pass keeps for blocked lanes. One that presses on works that out
 * again, and goes on from where it was: begun afresh each time, it might never end. */
void pass_abandon(struct queue *queue);

/* A lane has just come into the lane order, or is about to leave it. */
void pass_note_arrival(struct queue *queue, const struct lane *lane);
void pass_note_departure(struct queue *queue, const struct lane *lane);

/* Begins a pass in which nothing starts, takes it as far as `lane`, and works out the reservations
 * so far. The caller ends it when it has had its look. */
void pass_rehearse(struct queue *queue, const struct lane *lane);
void pass_end_rehearsal(struct queue *queue);

/* Gives a lane that cannot start whatever it is entitled to keep from those behind it. */
void pass_block(struct queue *queue, struct lane *lane);

/* The claimant is about to have fewer jobs waiting, or a worse standing. */
void pass_note_less_due(struct queue *queue, const struct claimant *claimant);

#endif
