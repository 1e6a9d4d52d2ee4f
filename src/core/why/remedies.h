/* remedies.h - the changes to a waiting job that are worth trying, as the edits that make them. */
#ifndef CORE_WHY_REMEDIES_H
#define CORE_WHY_REMEDIES_H

#include "core/state.h"

struct remedy;
typedef void remedy_fn(const struct remedy *remedy, const Job *record, int64_t setting,
                       struct arena *arena, Advice *advice);

/* Its settings run from `least` up to, and not including, `present`, and a higher one is a smaller
 * change. One that is simply made or not has the one setting 0. */
struct remedy {
    remedy_fn *add_edits;
    int64_t least;
    int64_t present;
    JobField field;
    int64_t number; /* these three are for add_edits */
    const char *text;
    unsigned parts;
};

/* The first is what must be done in any case, which may be nothing. They live in the arena. */
size_t remedies_list(const struct site *site, const Explanation *explanation, struct arena *arena,
                     struct remedy **remedies);

/* The advice to make that change, with what must be done in any case. It lives in the arena. */
Advice *remedy_advice(const struct remedy *remedy, const Explanation *explanation, int64_t setting,
                      struct arena *arena);

#endif
