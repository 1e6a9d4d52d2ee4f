/* cast.h - the jobs of a forecast, and what keeps each out of the queue: a time, other jobs, or its
 * array's throttle. Private to src/sched.
 */
#ifndef SCHED_CAST_H
#define SCHED_CAST_H

#include "sched/frozen.h"

/* A job or an array, as something that others can wait for. */
struct progress_count {
    size_t unstarted;
    size_t unfinished;
    struct follower *followers;
};

struct troupe {
    struct progress_count progress;
    size_t busy; /* running or queued */
    GQueue throttled;
};

struct actor {
    struct queue_entry entry;        /* first, so that an entry leads to its actor */
    const struct prospect *prospect; /* NULL if it was already running */
    struct troupe *troupe;           /* NULL unless it is part of an array */
    struct progress_count progress;
    size_t unmet;
    int64_t ready_ms;
    bool dropped;
    struct estimate estimate;
};

/* Something that is to happen at a time. */
struct cue {
    int64_t at_ms;
    enum {
        CUE_END,
        CUE_RENEWAL,
        CUE_READY,
        CUE_DEADLINE
    } kind;
    struct actor *actor;
    struct holding *holding; /* with CUE_END; NULL if that was cancelled */
    int64_t start_ms;
    struct counter *budget; /* with CUE_RENEWAL */
};

struct cast {
    struct queue *queue;
    struct arena *arena;
    GHashTable *actors;  /* by id */
    GHashTable *troupes; /* by group */
    GArray *cues;        /* a binary heap */
    int64_t now_ms;
};

/* The actors live in the arena. */
void cast_init(struct cast *cast, struct queue *queue, struct arena *arena, int64_t now_ms);

/* Takes every actor out of the queue. It leaves `actors` to the caller. */
void cast_free(struct cast *cast);

struct actor *cast_add(struct cast *cast, uint64_t id, uint64_t group, size_t waiting,
                       size_t running);

/* Once all have been added: queues it, or has it wait for what it must. */
void cast_prepare(struct cast *cast, struct actor *actor);

void cast_cue(struct cast *cast, struct cue cue);
int64_t cast_next_cue_ms(const struct cast *cast);
struct cue cast_take_cue(struct cast *cast);

/* Makes the end of a holding come to nothing, and gives its actor. */
struct actor *cast_cancel_end(struct cast *cast, const struct holding *holding);

/* What cues and starts lead to. */
void cast_ready(struct cast *cast, struct actor *actor);
void cast_started(struct cast *cast, struct actor *actor);
void cast_ended(struct cast *cast, struct actor *actor);
void cast_drop(struct cast *cast, struct actor *actor);

#endif
