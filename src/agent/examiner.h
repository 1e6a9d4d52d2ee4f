/* examiner.h - answering `drover doctor`. The looking is done on a thread, since a name service may
 * hang, and on only one, however often it is asked for. */
#ifndef AGENT_EXAMINER_H
#define AGENT_EXAMINER_H

#include "model/agent.pb-c.h"
#include "net/daemon.h"

struct examiner;

/* Called from the loop. The message is borrowed. */
typedef void examiner_done_fn(void *context, const FromAgent *answer);

struct examiner *examiner_new(const struct daemon *daemon, examiner_done_fn *done, void *context);

/* It does not wait for the thread. */
void examiner_free(struct examiner *examiner);

/* Starts now, or when the one in hand is over. `order` is copied. */
void examiner_begin(struct examiner *examiner, const Examine *order);

#endif
