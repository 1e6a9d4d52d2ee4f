/* listing.h - a list of live jobs, made a slice at a time so that it holds up nothing else. */
#ifndef CORE_LISTING_LISTING_H
#define CORE_LISTING_LISTING_H

#include "core/core.h"

struct listing;

/* `asked` must outlive the result, which the caller owns. listing_free accepts NULL. */
MUST_USE enum err_code listing_new(const struct core *core, const ListJobs *asked,
                                   struct listing **listing, struct err *err);
void listing_free(struct listing *listing);

/* Straight after listing_new, if it is to have estimates. The outlook must outlive the listing, and
 * be run, if it is due, before the first piece. */
void listing_estimate(struct listing *listing, struct core *core, struct outlook *outlook);

/* The next piece. It lives in the arena, and points into the core until the next event. */
Reply *listing_next(struct listing *listing, struct core *core, struct arena *arena);

/* The part of a record that anyone may see; `tasks`, if not empty, replaces its task list. It
 * points into the record. */
Job *listing_view(const Job *record, const char *tasks, bool brief, struct arena *arena);

/* Likewise of a step, without its ranks and CPUs. */
Step *listing_step_view(const Step *record, struct arena *arena);

#endif
