/* reservations.h - the table of advance reservations: the site's, and those made by command.
 *
 * One that is over stays for a while, unlisted, so that a clock that was stepped forward by mistake
 * loses none. docs/reservations.md has the rules.
 */
#ifndef CORE_RESERVATIONS_RESERVATIONS_H
#define CORE_RESERVATIONS_RESERVATIONS_H

#include "core/state.h"
#include "sched/queue/windows.h"

struct reservations {
    GPtrArray *all;          /* of struct window */
    struct windows *windows; /* the scheduler's copy; NULL if there are none */
    GTree *entrants;         /* the waiting jobs that name one, by id */
    size_t stored;
    bool changed;        /* since the jobs were last looked over */
    int64_t followed_ms; /* when that was */
    int64_t next_ms;     /* the first opening or closing after it; 0 for none */
};

void reservations_init(struct core *core);
void reservations_free(struct core *core);
MUST_USE enum err_code reservations_load(struct core *core, struct bytes body, struct err *err);
void reservations_finish_loading(struct core *core);

/* NULL if there is none. It may be over. Good until the table next changes. */
const struct window *reservations_find(const struct core *core, const char *name);

/* The same for one that is not over, or else an error that says what became of it. */
MUST_USE enum err_code reservations_find_live(const struct core *core, const char *name,
                                              const struct window **window, struct err *err);

/* Stores a copy, in place of any of its name. */
void reservations_put(struct core *core, const struct window *draft);
void reservations_drop(struct core *core, const struct window *window);
void reservations_drop_stale(struct core *core);

/* Copies these windows in place of all that have the flag RETIREMENT. They have no name to be found
 * by, and are not listed. */
void reservations_set_retirements(struct core *core, const GPtrArray *windows);

/* The caller owns a reference. */
MUST_USE enum err_code reservations_zone(const struct core *core, const char *name,
                                         GTimeZone **zone, struct err *err);

/* The site file's, or else the one named, which may be NULL; UTC if that cannot be loaded. */
GTimeZone *reservations_site_zone(const struct core *core, const char *otherwise);

/* Has jobs follow whatever has opened, closed or changed. Call it before any job is started. */
void reservations_work(struct core *core);

/* Adds them to a listing that has its nodes. */
void reservations_describe(const struct core *core, ClusterInfo *cluster, struct arena *arena);
void reservations_describe_node(const struct core *core, size_t position, NodeInfo *info);

#endif
