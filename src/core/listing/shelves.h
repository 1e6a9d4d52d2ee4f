/* shelves.h - the live jobs, sorted by all that most lists choose by, so that a page of them and
 * their counts cost no walk through the queue.
 *
 * A shelf holds the jobs of one user, state, account, QOS and set of partitions. There are none
 * until shelves_fill is first called; from then on job_index and job_unindex keep them.
 */
#ifndef CORE_LISTING_SHELVES_H
#define CORE_LISTING_SHELVES_H

#include "core/state.h"

struct shelf {
    struct job_table jobs; /* never empty */
    char *label;
    uint64_t task_count;
};

/* Shelves up to `most` more jobs. True once all are. */
bool shelves_fill(struct core *core, size_t most);

void shelves_add(struct core *core, struct job *job);
void shelves_remove(struct core *core, struct job *job);

/* Once they are filled. Its value is a shelf, and it holds until the next event. */
GTreeNode *shelves_first(const struct core *core);

/* Accepts a core that has none. */
void shelves_free(struct core *core);

#endif
