/* listing.h - a list that is made whole, and answered a page at a time.
 *
 * The worker keeps it for the page that follows, so walking a list costs one making. Any other
 * cursor, or one that comes late or to another worker, has it made afresh.
 */
#ifndef API_RESOURCES_LISTING_H
#define API_RESOURCES_LISTING_H

#include "api/handler.h"

enum {
    LISTING_KEPT_MS = 5000 /* from one page to the next */
};

/* Its maker either fills `rows`, or sets the three after that, so that only a page is spelt out. */
struct listing {
    json_t *rows; /* an array */
    size_t count;
    const void *source; /* in the listing's arena, since it outlasts the request */
    json_t *(*spell)(const void *source, size_t index);
    json_t *extras; /* optional: more keys for each page */
    struct arena arena;
};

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
