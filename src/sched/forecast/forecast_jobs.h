/* forecast_jobs.h - the jobs of a forecast, and what keeps each out of the queue: a time, other
 * jobs, or its array's throttle. Private to src/sched.
 */
#ifndef SCHED_FORECAST_FORECAST_JOBS_H
#define SCHED_FORECAST_FORECAST_JOBS_H

#include "sched/forecast/snapshot_state.h"

/* A job or an array, as something that others can wait for. */
struct progress_count {
    size_t unstarted;
    size_t unfinished;
    struct follower *followers;
};

struct forecast_array {
    struct progress_count progress;
    size_t busy; /* running or queued */
    GQueue throttled;
};

struct forecast_job {
    struct queue_entry entry;        /* first, so that an entry leads to its job */
    const struct prospect *prospect; /* NULL if it was already running */
    struct forecast_array *array;    /* NULL unless it is part of an array */
    struct progress_count progress;
    size_t unmet;
    int64_t ready_ms;
    bool dropped;
    struct estimate estimate;
};

/* Something that is to happen at a time. */
struct forecast_event {
    int64_t at_ms;
    enum {
        FORECAST_END,
        FORECAST_RENEWAL,
        FORECAST_READY,
        FORECAST_DEADLINE
    } kind;
    struct forecast_job *job;
    struct holding *holding; /* with FORECAST_END; NULL if that was cancelled */
    struct counter *budget;  /* with FORECAST_RENEWAL */
};

struct forecast_jobs {
    struct queue *queue;
    struct arena *arena;
    GHashTable *by_id;
    GHashTable *arrays; /* by group */
    GArray *events;     /* a binary heap */
    int64_t now_ms;
};

/* The jobs live in the arena. */
void forecast_jobs_init(struct forecast_jobs *jobs, struct queue *queue, struct arena *arena,
                        int64_t now_ms);

/* Takes every job out of the queue. It leaves `by_id` to the caller. */
void forecast_jobs_free(struct forecast_jobs *jobs);

struct forecast_job *forecast_jobs_add(struct forecast_jobs *jobs, uint64_t id, uint64_t group,
                                       size_t waiting, size_t running);

/* Once all have been added: queues it, or has it wait for what it must. */
void forecast_jobs_prepare(struct forecast_jobs *jobs, struct forecast_job *job);

void forecast_jobs_add_event(struct forecast_jobs *jobs, struct forecast_event event);
int64_t forecast_jobs_next_event_ms(const struct forecast_jobs *jobs);
struct forecast_event forecast_jobs_take_event(struct forecast_jobs *jobs);

/* Makes the end of a holding come to nothing, and gives its job. */
struct forecast_job *forecast_jobs_cancel_end(struct forecast_jobs *jobs,
                                              const struct holding *holding);

/* What events and starts lead to. */
void forecast_jobs_ready(struct forecast_jobs *jobs, struct forecast_job *job);
void forecast_jobs_started(struct forecast_jobs *jobs, struct forecast_job *job);
void forecast_jobs_ended(struct forecast_jobs *jobs, struct forecast_job *job);
void forecast_jobs_drop(struct forecast_jobs *jobs, struct forecast_job *job);

#endif
