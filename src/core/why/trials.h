/* trials.h - the search for changes that would start a waiting job sooner.
 *
 * Each trial is admitted as an update would be, and then forecast. The next trials depend on the
 * last, so the search takes several rounds of an outlook; the outlook bounds their work.
 */
#ifndef CORE_WHY_TRIALS_H
#define CORE_WHY_TRIALS_H

#include "core/state.h"
#include "core/why/outlook.h"

struct trials;

/* Asks for the job's own start. The result lives in the arena; that and the explanation, which
 * has the job and its obstacles, must last as long as the outlook. */
struct trials *trials_begin(struct core *core, const struct caller *caller, struct job *job,
                            Explanation *explanation, struct arena *arena);

/* Reads the last round's results, and asks for more. Once it asks for none, the explanation has
 * its start and its advice, unless the site's hook has yet to judge that. */
void trials_go_on(struct trials *trials, struct core *core, const struct caller *caller);

#endif
