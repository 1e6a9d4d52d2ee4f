/* round.h - how the scheduler shares its thread. Private to src/sched.
 *
 * A round is the reordering of lanes, the reviews that are due, and a pass to the end. While it is
 * short, every event that could undo a judgement begins the pass again. Once it is long, which
 * takes a large site, that would never end. Events then count as having come after the round: the
 * room that they free is withheld from its pass, so that no job takes what one ahead was not
 * offered, and another round follows. Between rounds the scheduler rests for long enough to keep
 * the work that starts nothing to a fixed part of the time, so the busier the site, the more events
 * share a round.
 */
#ifndef SCHED_QUEUE_ROUND_H
#define SCHED_QUEUE_ROUND_H

#include "sched/queue/state.h"

/* Call it before judging anything. False if the slice is spent, or it is time to rest. */
bool round_go_on(struct queue *queue);

/* Puts queue->work down to the round. False if that has spent the slice. */
bool round_count_work(struct queue *queue);

/* The same, for work that has led to so many starts. */
void round_count_starts(struct queue *queue, size_t starts);

/* The same, for work that must leave the slice room to get somewhere. */
void round_count_overhead(struct queue *queue);

void round_withhold(struct queue *queue, size_t node);

/* Once the pass has finished. */
void round_close(struct queue *queue);

/* When the rest is over; 0 if it is not resting. */
int64_t round_rested_ms(const struct queue *queue);

#endif
