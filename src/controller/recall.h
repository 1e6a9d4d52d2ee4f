/* recall.h - answering from the store's history, a piece at a time, on worker threads. */
#ifndef CONTROLLER_RECALL_H
#define CONTROLLER_RECALL_H

#include "controller/archive_page.h"
#include "core/core.h"

struct recall;

/* None touches the store. What they are given must outlive the result, which the caller owns. */
struct recall *recall_for_listing(const struct store_place *place, const ListHistory *query);
struct recall *recall_for_core(const struct store_place *place, const JobFilter *forgotten);
struct recall *recall_for_archive(const struct store_place *place,
                                  const struct archive_page_query *query);

MUST_USE enum err_code recall_for_trends(const struct store_place *place, const struct site *site,
                                         const ReadTrends *asked, struct arena *arena,
                                         struct recall **recall, struct err *err);

/* Accepts NULL. */
void recall_free(struct recall *recall);

/* This blocks. The piece is a job list, a page, trends or a failure, and lasts until the next call.
 * For the core there is only one piece, with the jobs that it needs. */
Reply *recall_next(struct recall *recall);

#endif
