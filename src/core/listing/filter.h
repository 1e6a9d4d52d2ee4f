/* filter.h - whether a record, live or from history, matches a JobFilter. It needs no core. */
#ifndef CORE_LISTING_FILTER_H
#define CORE_LISTING_FILTER_H

#include "base/indexset.h"
#include "model/call.pb-c.h"

struct filter;

/* `asked` may be NULL, for every job, and must outlive the result, which the caller owns. */
MUST_USE enum err_code filter_new(const JobFilter *asked, struct filter **filter, struct err *err);
void filter_free(struct filter *filter);

static inline void filter_cleanup(struct filter **filter)
{
    filter_free(*filter);
}

#define AUTO_FILTER __attribute__((cleanup(filter_cleanup)))

/* On everything but the jobs named. The record's task list need not be up to date. The second is
 * for a record whose name is kept apart. */
bool filter_admits(const struct filter *filter, const Job *record);
bool filter_admits_as(const struct filter *filter, const Job *record, const char *name);

/* On the jobs named, if any are. If only some of the record's tasks are, their list is appended to
 * `narrowed`. */
bool filter_names(const struct filter *filter, const Job *record, struct buf *narrowed);

/* Always fails. */
enum err_code filter_no_such_job(const JobRef *ref, struct err *err);

#endif
