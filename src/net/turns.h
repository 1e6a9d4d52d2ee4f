/* turns.h - whose work is next, so that one user's flood does not hold up the others.
 *
 * Each user's work waits in order, and users are taken in rotation. While others are calling too,
 * a user who has several calls at once also rests, so as to have work under way for a quarter of
 * the time at most: the others then mostly find the daemon and its disk idle. Time in which several
 * users have work under way is split between them, so on a busy daemon nobody rests. It reads no
 * clock.
 */
#ifndef NET_TURNS_H
#define NET_TURNS_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/queue.h>

struct turns;

/* A place in line, which lies within what waits. A zeroed one is in no line. */
struct turn {
    struct line *line;
    struct line *working; /* whose work it is, while that is under way */
    void *item;
    TAILQ_ENTRY(turn) link;
};

/* Nothing may be waiting when it is freed. turns_free accepts NULL. */
struct turns *turns_new(void);
void turns_free(struct turns *turns);

/* Each does nothing if that is so already. */
void turn_join(struct turn *turn, struct turns *turns, uint32_t uid, void *item);
void turn_leave(struct turn *turn);

/* Takes the next item out of line. If there is none, *again_us is when a rest ends, or else 0: then
 * only turn_join or turn_end_work can change that. */
void *turns_take(struct turns *turns, int64_t now_us, int64_t *again_us);

/* Without what follows, nobody ever rests. */
void turns_note_call(struct turns *turns, uint32_t uid, int64_t now_us);

/* Around a piece of work, with its wait for the disk. Pieces that overlap count once. The second
 * does nothing if none is under way, and says whether more of that user's may now be taken. */
void turn_begin_work(struct turn *turn, struct turns *turns, uint32_t uid, int64_t now_us);
bool turn_end_work(struct turn *turn, int64_t now_us);

/* For work on another thread, which may be too long for the user's other calls to wait out. */
void turns_note_work(struct turns *turns, uint32_t uid, int64_t began_us, int64_t ended_us);

#endif
