/* mirror.h - copies of terms, with their claimants and counters, each made once. The copies have
 * no lanes and no use. Private to src/sched.
 */
#ifndef SCHED_MIRROR_H
#define SCHED_MIRROR_H

#include "base/arena.h"
#include "sched/terms.h"

struct mirror {
    const struct mirror *base; /* its copies are used, where it has them; may be NULL */
    GHashTable *copies;        /* by original */
    GPtrArray *budgets;        /* the copied counters that are renewed */
    struct arena arena;        /* the copies, and whatever else is to last as long */
};

void mirror_init(struct mirror *mirror, const struct mirror *base);
void mirror_free(struct mirror *mirror);

struct terms *mirror_terms(struct mirror *mirror, const struct terms *terms);

#endif
