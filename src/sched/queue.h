/* queue.h - the jobs that are free to start, in strict priority order.
 *
 * No job takes a node that a blocked job ahead of it could use, or licences that it needs. A
 * job that waits for a licence keeps no node from others. Jobs of one shape (equal resources
 * and time limit) are judged once, through the first of them, and a judgement stands until
 * something ahead of it changes. So the cost of an event follows what it changed.
 */
#ifndef SCHED_QUEUE_H
#define SCHED_QUEUE_H

#include <glib.h>

#include "sched/place.h"

struct queue;
struct shape;

/* Embedded in the caller's job. Change its fields only while it is not queued. */
struct queue_entry {
    struct shape *shape;
    uint32_t priority;       /* higher first */
    uint32_t task;           /* lower first, after `serial` */
    uint64_t serial;         /* lower first */
    GSequenceIter *position; /* NULL while it is not queued */
};

/* The pool is the caller's, and must outlive the queue. At first no node is usable. */
struct queue *queue_new(const struct pool *pool);

/* Every shape must have been released. */
void queue_free(struct queue *queue);

/* A counted reference to the shape of such jobs; fails as demand_new does. */
MUST_USE enum err_code queue_get_shape(struct queue *queue, const Resources *resources,
                                       int64_t time_limit_s, struct shape **shape, struct err *err);
struct shape *shape_share(struct shape *shape);
void queue_release_shape(struct queue *queue, struct shape *shape);
const struct demand *shape_demand(const struct shape *shape);

void queue_add(struct queue *queue, struct queue_entry *entry);
void queue_remove(struct queue *queue, struct queue_entry *entry);
int queue_entry_compare(const struct queue_entry *a, const struct queue_entry *b);

/* Whether a node is in service. */
void queue_set_usable(struct queue *queue, size_t node, bool usable);
const struct bitmap *queue_usable_nodes(const struct queue *queue);

/* Call it when the pool gains anything, or the nodes to be kept back change. */
void queue_judge_afresh(struct queue *queue);

/* The next job that may start, and where; NULL if there is none. It stays queued, and the pool is
 * unchanged. `kept_back` are nodes that no job may take. */
struct queue_entry *queue_next(struct queue *queue, const struct bitmap *kept_back,
                               struct seating *seating);

/* Why a queued job has not started. */
Reason queue_reason(struct queue *queue, const struct queue_entry *entry);

/* All that is queued, in no set order. The caller frees the array. */
GPtrArray *queue_entries(const struct queue *queue);

#endif
