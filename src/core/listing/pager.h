/* pager.h - finds which jobs are on a page, and counts all that match.
 *
 * Where the filter and the order follow from the shelves, that takes one slice, however long the
 * queue. Otherwise the jobs of the shelves that match are read, a slice at a time.
 */
#ifndef CORE_LISTING_PAGER_H
#define CORE_LISTING_PAGER_H

#include "core/state.h"

struct pager;

/* `asked` must outlive the result, which the caller owns. pager_free accepts NULL. */
MUST_USE enum err_code pager_new(const ListJobs *asked, struct pager **pager, struct err *err);
void pager_free(struct pager *pager);

/* Does a slice of the work. `named` has the ids to choose among, or is NULL for all. In the end it
 * gives the page's ids, in order, which the caller owns; until then NULL. */
GArray *pager_work(struct pager *pager, struct core *core, const GArray *named);

/* After that. They point into the pager. */
PageFacts *pager_facts(struct pager *pager, struct arena *arena);

#endif
