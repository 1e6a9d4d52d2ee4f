/* change_feed.h - what has changed, for those who follow the cluster.
 *
 * A change is one number in a ring that all readers share, and nothing at all while there are
 * none. A reader is told the present state of what has changed since it last read; or, if that is
 * too much, that it has missed some.
 */
#ifndef CORE_LISTING_CHANGE_FEED_H
#define CORE_LISTING_CHANGE_FEED_H

#include "core/core.h"

enum {
    CHANGE_FEED_RING_ENTRIES = 1 << 16,
    CHANGE_FEED_MOST_TOLD = 5000, /* jobs and nodes, in one bulletin */
    CHANGE_FEED_READERS_A_USER = 8,
};

enum change_feed_topic {
    CHANGE_FEED_JOB,  /* by id */
    CHANGE_FEED_NODE, /* by position */
    CHANGE_FEED_NOTICES,
    CHANGE_FEED_RESERVATIONS,
    CHANGE_FEED_TOPICS,
};

void change_feed_note(struct core *core, enum change_feed_topic topic, uint64_t which);

struct change_feed_reader;

/* The caller frees the result before the core. change_feed_leave accepts NULL. */
MUST_USE enum err_code change_feed_subscribe(struct core *core, uint32_t uid,
                                             struct change_feed_reader **reader, struct err *err);
void change_feed_leave(struct change_feed_reader *reader);

bool change_feed_has_news(const struct change_feed_reader *reader);

/* Lent to change_feed_read, to fill in what needs a dialect's words. */
typedef void change_feed_label_fn(const Job *job, JobChange *change, struct arena *arena);

/* It lives in the arena, and points into the core. A reader's first has `missed`. */
Bulletin *change_feed_read(struct change_feed_reader *reader, change_feed_label_fn *label,
                           struct arena *arena);

#endif
