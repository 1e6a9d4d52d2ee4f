/* terms_copier.h - copies of terms, with their claimants and counters, each made once. The copies
 * have no lanes and no use. Private to src/sched.
 */
#ifndef SCHED_FORECAST_TERMS_COPIER_H
#define SCHED_FORECAST_TERMS_COPIER_H

#include "base/arena.h"
#include "sched/queue/terms.h"

struct terms_copier {
    const struct terms_copier *base; /* its copies are used, where it has them; may be NULL */
    GHashTable *copies;              /* by original */
    GPtrArray *budgets;              /* the copied counters that are renewed */
    struct arena arena;              /* the copies, and whatever else is to last as long */
};

void terms_copier_init(struct terms_copier *copier, const struct terms_copier *base);
void terms_copier_free(struct terms_copier *copier);

struct terms *copy_terms(struct terms_copier *copier, const struct terms *terms);

#endif
