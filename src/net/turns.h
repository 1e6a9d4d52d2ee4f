/* turns.h - whose work is next, so that one user's flood does not hold up the others.
 *
 * Each user's work waits in order, and users are taken in rotation. While others are calling too,
 * a user who has a backlog also rests, so as to get a third of the time at most: the others then
 * mostly find the daemon idle and its commits small. It reads no clock.
 */
#ifndef NET_TURNS_H
#define NET_TURNS_H

#include <stdint.h>
#include <sys/queue.h>

struct turns;

/* A place in line, which lies within what waits. A zeroed one is in no line. */
struct turn {
    struct line *line;
    void *item;
    TAILQ_ENTRY(turn) link;
};

/* Nothing may be waiting when it is freed. turns_free accepts NULL. */
struct turns *turns_new(void);
void turns_free(struct turns *turns);

/* Each does nothing if that is so already. */
void turn_join(struct turn *turn, struct turns *turns, uint32_t uid, void *item);
void turn_leave(struct turn *turn);

/* Takes the next item out of line. If there is none, *again_us is when a rest ends, or else 0. */
void *turns_take(struct turns *turns, int64_t now_us, int64_t *again_us);

/* Without these two, nobody ever rests. The second is about the item that was taken last. */
void turns_note_call(struct turns *turns, uint32_t uid, int64_t now_us);
void turns_note_work(struct turns *turns, int64_t began_us, int64_t ended_us);

#endif
