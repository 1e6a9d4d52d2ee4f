/* passes.h - the portal's sessions and personal tokens. Only the digest of a secret is kept.
 *
 * Everyone makes their own: the doorman becomes the user before it asks for a session. Watchers are
 * told of each revocation, in the commit that makes it. They are not stored, and one who has been
 * cut off must check its passes again.
 */
#ifndef CORE_ACCESS_PASSES_H
#define CORE_ACCESS_PASSES_H

#include "core/state.h"

struct passes *passes_new(void);
void passes_free(struct passes *passes);
size_t passes_count(const struct passes *passes);
MUST_USE enum err_code passes_load(struct passes *passes, struct bytes body, struct err *err);

/* Answers any of the calls of model/pass.proto, into `list`. */
MUST_USE enum err_code passes_answer(struct core *core, const struct caller *caller,
                                     const Call *call, struct arena *arena, PassList *list,
                                     struct err *err);

void passes_forget_watcher(struct passes *passes, peer_id watcher);

#endif
