/* reach.h - the file systems that a job needs, as a set: a bit for each position in the site. */
#ifndef SCHED_DEMAND_REACH_H
#define SCHED_DEMAND_REACH_H

#include "model/filesystem.h"
#include "site/site.h"

/* Fails for one that the job asks for and the site lacks. */
MUST_USE enum err_code reach_find_needed(const struct site *site, const Resources *resources,
                                         filesystem_set *needed, struct err *err);

/* Takes out the nodes that do not reach them all. */
void reach_narrow(const struct site *site, filesystem_set needed, struct bitmap *nodes);

#endif
