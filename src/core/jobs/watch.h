/* watch.h - telling dependents and waiters that the job they watch has moved on.
 *
 * News is queued and told in a loop, so a long chain of dependencies never deepens the stack.
 */
#ifndef CORE_JOBS_WATCH_H
#define CORE_JOBS_WATCH_H

#include <glib.h>

#include "base/indexset.h"

struct core;
struct watch;
struct watches;

/* A job or a whole array, or one task of an array. */
struct target {
    uint64_t id;
    bool one_task;
    uint32_t task;
    bool every_move; /* of a whole array's tasks; else only its last start and its last end */
};

/* `tasks` are those of the array that moved on, or NULL when the watch is first looked at. The
 * watch has been taken out, and stays out unless it is set again. */
typedef void watch_fn(struct core *core, struct watch *watch, const struct indexset *tasks);

/* Embedded in whatever waits. */
struct watch {
    watch_fn *look;
    void *owner;
    GList link;
    struct watch_list *list; /* NULL while it is out */
};

struct watches *watches_new(void);
void watches_free(struct watches *watches);

/* Has it looked at in the next settling. */
void watch_soon(struct watches *watches, struct watch *watch);

/* Has it looked at once in the next settling, when there is no more news. */
void watch_last(struct watches *watches, struct watch *watch);

void watch_set(struct watches *watches, struct watch *watch, struct target target);
void watch_cancel(struct watches *watches, struct watch *watch);

/* `tasks` is NULL, and array_id 0, for a job that is not part of an array. `whole_moved` says that
 * the array's last task has now started or ended. */
void watches_announce(struct watches *watches, uint64_t job_id, uint64_t array_id,
                      const struct indexset *tasks, bool whole_moved);

/* Tells all the news, and any that follows from it. */
void watches_settle(struct watches *watches, struct core *core);

#endif
