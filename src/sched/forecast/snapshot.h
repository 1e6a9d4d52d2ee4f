/* snapshot.h - the scheduler's state at one instant, and forecasts made from it.
 *
 * A forecast is the scheduler itself, run forward with every job lasting its time limit (a year,
 * if it has none), no new jobs, and standings as they are. Once it is filled, a snapshot never
 * changes and shares nothing that changes, so any threads may use it. The site must outlive it.
 */
#ifndef SCHED_FORECAST_SNAPSHOT_H
#define SCHED_FORECAST_SNAPSHOT_H

#include "sched/queue/queue.h"

struct snapshot;
struct forecast;

/* Something that must happen first. */
struct prerequisite {
    uint64_t id;      /* of a prospect or holding, or of their group */
    bool whole_group; /* it waits for every one of that group */
    bool start;       /* else the end */
    int64_t delay_ms;
};

/* A job that waits, in the queue or out of it. */
struct prospect {
    struct queue_entry entry; /* only the caller's fields are read */
    uint32_t copies;          /* the tasks of an array; at least 1 */
    uint64_t group;           /* its array; 0 for none */
    uint32_t throttle;        /* the most of its group that may run at once; 0 for any number */
    int64_t not_before_ms;
    int64_t not_after_ms; /* it is dropped if it has not started by then; 0 for never */
    const struct prerequisite *prerequisites;
    size_t prerequisite_count;
    bool any; /* one of them is enough */
};

/* It has the holdings, and as yet no waiting job. References are counted atomically. */
struct snapshot *snapshot_new(struct queue *queue);
struct snapshot *snapshot_share(struct snapshot *snapshot);
void snapshot_release(struct snapshot *snapshot);

/* Filling, on the queue's thread. What they are given is copied. */
void snapshot_add(struct snapshot *snapshot, const struct prospect *prospect);
void snapshot_group_holding(struct snapshot *snapshot, uint64_t id, uint64_t group);

/* For a queue that is too long to copy: the entries of the first lanes, up to `most`. The visitor
 * must leave the queue alone. */
void queue_visit_first(struct queue *queue, size_t most,
                       void (*visit)(struct queue_entry *entry, void *context), void *context);

/* A what-if: a snapshot like `base`, with this prospect in place of the one of its id, or added if
 * there is none. Its forecast stops when that job starts. On the queue's thread; it is cheap. */
struct snapshot *snapshot_suppose(struct snapshot *base, const struct prospect *prospect);

/* The slow part. The caller owns the result. forecast_free accepts NULL. */
struct forecast *forecast_run(const struct snapshot *snapshot);
void forecast_free(struct forecast *forecast);

/* The same, but it stops after `until_ms`, or when it has done `*work`, from which it takes what it
 * did. Work is as in struct pace. */
struct forecast *forecast_run_within(const struct snapshot *snapshot, int64_t until_ms,
                                     int64_t *work);

/* What any forecast of so many waiting and running jobs costs before its first start. */
int64_t forecast_least_work(size_t jobs);

struct estimate {
    int64_t start_ms; /* of an array, that of its next task */
    struct seating seating;
    bool follows_unlimited; /* it comes after the end of a job that has no time limit */
};

/* NULL if the job would never start, or not within the work that a forecast may do. */
const struct estimate *forecast_find(const struct forecast *forecast, uint64_t id);

/* 0 if the forecast ran to its end; else the instant at which it stopped. */
int64_t forecast_horizon_ms(const struct forecast *forecast);

#endif
