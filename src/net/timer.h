/* timer.h - libevent's time-outs, in the units that the rest of the code uses. */
#ifndef NET_TIMER_H
#define NET_TIMER_H

#include <event2/event.h>
#include <stdint.h>

static inline void timer_add_ms(struct event *event, int64_t delay_ms)
{
    event_add(event, &(struct timeval){delay_ms / 1000, delay_ms % 1000 * 1000});
}

#endif
