/* listing.h - a list that is fetched whole, and made into JSON a page at a time.
 *
 * The worker keeps it for the page that follows, so walking a list costs one fetch. Any other
 * cursor, or one that comes late or to another worker, has it fetched afresh.
 */
#ifndef API_RESOURCES_LISTING_H
#define API_RESOURCES_LISTING_H

#include "api/handler.h"

enum {
    LISTING_KEPT_MS = 5000 /* from one page to the next */
};

/* The caller owns the row. NULL if it is malformed. */
typedef json_t *listing_row_fn(const void *source, size_t index);

struct listing_rows {
    const void *source; /* in the listing's arena, since it outlasts the request */
    size_t count;
    listing_row_fn *describe;
};

struct listing {
    struct listing_rows rows;
    json_t *extras; /* optional: more keys for each page */
    struct arena arena;
};

/* Sets the rows from the text of a JSON array of objects, which is copied. Only those on a page are
 * ever parsed. */
MUST_USE enum err_code listing_take_json(struct listing *listing, const char *text,
                                         struct err *err);

/* Fills in an empty listing. */
typedef enum err_code listing_fn(const struct api_request *request, struct listing *listing,
                                 struct err *err);

/* The page that `limit` and `cursor` ask for, which the caller owns. */
MUST_USE enum err_code listing_page(const struct api_request *request, listing_fn *make,
                                    int64_t now_ms, json_t **page, struct err *err);

/* Answers with that. */
MUST_USE enum err_code listing_answer(struct api_request *request, listing_fn *make,
                                      struct err *err);

/* The same, for a row of a table of handlers: {"list_qos", LISTING(list_qos)}. */
api_fn listing_serve;
#define LISTING(make) \
    listing_serve, &(listing_fn *const) \
    { \
        make \
    }

#endif
