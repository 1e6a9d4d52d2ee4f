/* ration.h - bounds the time that a crowd of sockets takes from each turn of the event loop.
 *
 * Thousands can be ready at once, and a caller would otherwise wait for them all at every step of
 * its call. Those beyond the ration wait in order for later turns.
 */
#ifndef NET_RATION_H
#define NET_RATION_H

#include <event2/event.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/queue.h>

struct ration;

/* It lies within what is rationed. One with no ration is always admitted. */
struct rationed {
    struct ration *ration;
    void (*resume)(void *context);
    void *context;
    bool is_waiting;
    TAILQ_ENTRY(rationed) link;
};

/* Nothing may be waiting when it is freed. */
struct ration *ration_new(struct event_base *loop, int64_t each_turn_us);
void ration_free(struct ration *ration);

/* Admits nobody until it is released, or for so long. To hold it again does not prolong that.
 * Those who wait get a turn after each release. */
void ration_hold(struct ration *ration, int64_t longest_ms);
void ration_release(struct ration *ration);

/* Whether it may work now. If not, `resume` is called from the loop when it may. */
bool ration_admits(struct rationed *one);

/* Gives up its place, if it has one. */
void ration_leave(struct rationed *one);

#endif
