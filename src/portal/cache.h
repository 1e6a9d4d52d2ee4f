/* cache.h - answers that are the same for every caller, made once and kept for a while.
 *
 * However many ask, each answer has at most one call to the controller under way. It is kept for
 * many times as long as it took to make, so a costly one is made seldom.
 */
#ifndef PORTAL_CACHE_H
#define PORTAL_CACHE_H

#include "base/buf.h"
#include "portal/exchange.h"

enum {
    CACHE_MOST_CALLS = 4
};

struct cache_source {
    const struct portal *portal;
    const Call *const *calls;
    const struct err *trouble; /* NULL if all the calls have just been answered */
    /* To each call, from the last time that all were answered; NULL if they never were. */
    Reply *const *replies;
    int64_t as_of_ms;
};

struct cache_rule {
    const char *type;
    int64_t shortest_ms; /* that it is kept */
    int64_t longest_ms;
    int patience_s;
    /* Appends the body. An error is the answer in its place, and is kept as well. */
    enum err_code (*make)(const struct cache_source *from, struct buf *body, struct err *err);
};

/* The caller owns the result, and frees it once every exchange is gone. */
struct cache *cache_new(struct portal *portal);
void cache_free(struct cache *cache);

/* The whole of a handler. The rule, which must last, and the first call tell answers apart. */
enum err_code cache_serve(struct exchange *exchange, const struct cache_rule *rule,
                          const Call *calls, size_t count);

/* A call with an empty body, which lives in the arena. */
Call cache_plain_call(Call__BodyCase kind, struct arena *arena);

#endif
