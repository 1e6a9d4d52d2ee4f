/* space.h - the mounts that make a job's private folder its /tmp, and give it its own /dev/shm.
 *
 * Working out the mounts touches the owner's paths, so the shepherd's first child does that: the
 * builder. It leaves the namespace, or the cause of its failure, in a socket, where every later
 * child and the shepherd read it without taking it out.
 */
#ifndef SHEPHERD_SPACE_H
#define SHEPHERD_SPACE_H

#include <stdbool.h>
#include <sys/types.h>

#include "base/err.h"
#include "model/agent.pb-c.h"
#include "shepherd/node.h"

struct space;

/* Whether this process could give jobs mounts of their own. It forks to find out. */
bool space_can_mount(void);

/* The folder is the caller's, and becomes the job's owner's. The arguments must outlive the
 * result. */
MUST_USE enum err_code space_create(const Launch *launch, const struct node *node,
                                    const char *folder, bool has_mounts, struct space **made,
                                    struct err *err);

/* Accepts NULL. */
void space_free(struct space *space);

/* Whether the next child is the builder. */
bool space_needs_builder(const struct space *space);

/* After each fork: the shepherd calls the one, and the child, as root, the other. What
 * `step` names of the host's /tmp becomes visible; it may be NULL. */
void space_forked(struct space *space);
MUST_USE enum err_code space_enter(struct space *space, const StepRequest *step, struct err *err);

/* Gives the namespace, which the caller closes, or -1 if the job has none. ERR_TRY_LATER while
 * the builder is at work. */
MUST_USE enum err_code space_open_mounts(struct space *space, int *mounts, struct err *err);

/* As the job sees it, once space_enter or space_open_mounts has succeeded. */
const char *space_path(const struct space *space);

#endif
