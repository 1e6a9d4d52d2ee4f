/* workers.h - threads for work that blocks, with the results handed back to the event loop. */
#ifndef CONTROLLER_WORKERS_H
#define CONTROLLER_WORKERS_H

#include <event2/event.h>

struct workers;

typedef void worker_fn(void *task);

struct workers *workers_new(struct event_base *loop, int most_threads);

/* Waits for all the work, and calls what is left of the `done` functions. Accepts NULL. */
void workers_free(struct workers *workers);

/* Calls `work` on a thread, and then `done` on the loop. */
void workers_run(struct workers *workers, worker_fn *work, worker_fn *done, void *task);

/* Blocks until all the work is done, and calls its `done` functions. */
void workers_finish(struct workers *workers);

/* Work that has been handed in, and whose `done` has not been called. */
size_t workers_unfinished(const struct workers *workers);

#endif
