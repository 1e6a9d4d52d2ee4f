/* edition.h - one bulletin as events, for any number of streams.
 *
 * A change is made into text at most once, and a stream costs only what it is sent, which is
 * bounded: of too many changes, it gets some and their number.
 */
#ifndef PORTAL_EDITION_H
#define PORTAL_EDITION_H

#include <stdbool.h>

#include "base/buf.h"
#include "model/live.pb-c.h"

enum {
    EDITION_EVENT_BYTES = 16 << 10 /* no item is begun beyond it */
};

/* What a stream has asked for. */
struct interest {
    bool jobs;
    bool nodes;
    bool notices;
    bool maintenance;
    uint32_t uid;
    bool only_own;
    uint64_t job_id; /* 0 for any */
};

struct edition;

/* It keeps a copy. The caller owns the result. */
struct edition *edition_new(const Bulletin *bulletin);
void edition_free(struct edition *edition);

/* About how much memory it holds. */
size_t edition_size(const struct edition *edition);

/* Appends whole events, or nothing. */
void edition_add(struct edition *edition, const struct interest *interest, struct buf *out);

#endif
