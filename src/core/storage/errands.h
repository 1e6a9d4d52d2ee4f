/* errands.h - the jobs that Drover starts by itself: transfers (staging.h) and the scheduled work
 * on file systems (scheduled_runs.h).
 *
 * An errand is made only when a node can take it, so it never waits. The scheduler does not know
 * of it: it books nothing, is charged nothing, meets no limit and cannot be preempted. Otherwise it
 * is a job like any other, which is stored, outlives both daemons, and ends with its node. It is
 * never requeued; whoever sent it hears of its end, and may send another.
 */
#ifndef CORE_STORAGE_ERRANDS_H
#define CORE_STORAGE_ERRANDS_H

#include "core/state.h"
#include "model/filesystem.h"

enum {
    ERRANDS_PATIENCE_MS = 1000 /* before work that found no node looks again */
};

struct errand_posts *errand_posts_new(const struct site *site);
void errand_posts_free(struct errand_posts *errands);

/* Where work on these file systems may go: the transfer nodes that reach them all, and if there are
 * none, every node that does. The caller frees it. */
struct bitmap *errands_nodes_for(const struct core *core, filesystem_set needs);

/* The least busy of those that are in service and have the mounts; SITE_NOT_FOUND if none is. */
size_t errands_pick_node(const struct core *core, filesystem_set needs, bool is_transfer);

struct errand_order {
    Errand *errand;
    const Owner *owner;
    const char *name;
    uint32_t umask;
    filesystem_set needs;
    size_t node;
    const struct buf *arguments; /* of drover-fs, each ended by a NUL */
};

struct job *errands_start(struct core *core, const struct errand_order *order);

/* Called as an active errand is indexed and unindexed. */
void errands_book(struct core *core, struct job *job, bool holding);

/* The active ones. */
const GPtrArray *errands_running(const struct core *core);

/* Why one that has ended did not succeed, in the arena. */
char *errands_failure(const Job *record, struct arena *arena);

#endif
