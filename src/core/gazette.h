/* gazette.h - what has changed, for those who follow the cluster.
 *
 * A change is one number in a ring that all readers share, and nothing at all while there are
 * none. A reader is told the present state of what has changed since it last read; or, if that is
 * too much, that it has missed some.
 */
#ifndef CORE_GAZETTE_H
#define CORE_GAZETTE_H

#include "core/core.h"

enum {
    GAZETTE_RING_ENTRIES = 1 << 16,
    GAZETTE_MOST_TOLD = 5000, /* jobs and nodes, in one bulletin */
    GAZETTE_READERS_A_USER = 8,
};

enum gazette_topic {
    GAZETTE_JOB,  /* by id */
    GAZETTE_NODE, /* by position */
    GAZETTE_NOTICES,
    GAZETTE_RESERVATIONS,
    GAZETTE_TOPICS,
};

void gazette_note(struct core *core, enum gazette_topic topic, uint64_t which);

struct gazette_reader;

/* The caller frees the result before the core. gazette_leave accepts NULL. */
MUST_USE enum err_code gazette_subscribe(struct core *core, uint32_t uid,
                                         struct gazette_reader **reader, struct err *err);
void gazette_leave(struct gazette_reader *reader);

bool gazette_has_news(const struct gazette_reader *reader);

/* Lent to gazette_read, to fill in what needs a dialect's words. */
typedef void gazette_label_fn(const Job *job, JobChange *change, struct arena *arena);

/* It lives in the arena, and points into the core. A reader's first has `missed`. */
Bulletin *gazette_read(struct gazette_reader *reader, gazette_label_fn *label, struct arena *arena);

#endif
