/* embedding.h - sbatch and qsub, run inside a program that goes on afterwards.
 *
 * While one is in force, they tell it what the controller said, and attend no job.
 */
#ifndef CLI_EMBEDDING_H
#define CLI_EMBEDDING_H

#include <stdbool.h>

#include "base/arena.h"
#include "base/err.h"
#include "model/call.pb-c.h"

/* Set the first two members. */
struct embedding {
    struct arena *arena;
    bool only_forecasts;

    Submitted *submitted; /* in the arena; NULL until the controller has taken one */
    bool was_test;        /* so nothing was queued */
    struct err refusal;   /* the controller's, if its code is set */
};

/* Borrowed, until it is called with NULL. */
void embedding_begin(struct embedding *embedding);

/* NULL in a command of its own. */
struct embedding *embedding_in_force(void);

/* For an option that would wait for the job. If it may not, that is reported. */
bool embedding_allows_waiting(void);

#endif
