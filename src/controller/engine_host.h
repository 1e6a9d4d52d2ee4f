/* engine_host.h - the clocks, timers and thread on which an engine runs.
 *
 * The controller's is an event loop; the simulation of tests/simulation has its own. A host's own
 * data begins with this. It calls the functions below later, never from within these.
 */
#ifndef CONTROLLER_ENGINE_HOST_H
#define CONTROLLER_ENGINE_HOST_H

#include "base/log.h"

struct event_base;

struct engine_host {
    struct engine *engine; /* set by engine_new */

    int64_t (*wall_ms)(struct engine_host *host);
    int64_t (*steady_us)(struct engine_host *host);
    void (*log)(struct engine_host *host, enum log_level level, uint64_t job_id, const char *text);

    /* One engine_take_turn serves all that have asked. */
    void (*ask_for_turn)(struct engine_host *host);
    /* A turn at that time by the wall clock, or when it is stepped, in place of the last that was
     * set; 0 for none. */
    void (*wake_at)(struct engine_host *host, int64_t wake_ms);
    /* For engine_probe; likewise in place of the last. */
    void (*probe_in)(struct engine_host *host, int64_t delay_ms);

    /* Has engine_write called, on any thread, and then engine_written. */
    void (*write)(struct engine_host *host);
    /* Blocks until both have been. */
    void (*finish_writing)(struct engine_host *host);

    /* The engine cannot go on, and engine_close will say why. */
    void (*give_up)(struct engine_host *host);
    void (*free)(struct engine_host *host);
};

void engine_take_turn(struct engine *engine);
void engine_probe(struct engine *engine);
void engine_write(struct engine *engine);
void engine_written(struct engine *engine);

/* The result is for engine_new. Giving up breaks the loop. */
MUST_USE enum err_code engine_host_on_loop(struct event_base *loop, struct engine_host **host,
                                           struct err *err);

#endif
