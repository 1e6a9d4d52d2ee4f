/* archive_page.h - a page of the audit log or of notices, read from the store on a worker thread.
 */
#ifndef CONTROLLER_ARCHIVE_PAGE_H
#define CONTROLLER_ARCHIVE_PAGE_H

#include "core/core.h"
#include "store/place.h"

struct archive_page_query;

/* For a vetted call of read_audit or read_notices. It works out what the caller may see, and does
 * not touch the store. The result lives in the arena, and points into the call and the caller. */
MUST_USE enum err_code archive_page_query_new(const struct site *site, const struct caller *caller,
                                              const Call *call, struct arena *arena,
                                              const struct archive_page_query **query,
                                              struct err *err);

/* This blocks. The page, or a failure, lives in the arena. */
Reply *archive_page_read(const struct store_place *place, const struct archive_page_query *query,
                         struct arena *arena);

#endif
