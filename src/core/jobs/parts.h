/* parts.h - chunks, parallel environments and patterns, between requests and the scheduler. */
#ifndef CORE_JOBS_PARTS_H
#define CORE_JOBS_PARTS_H

#include "base/arena.h"
#include "model/call.pb-c.h"
#include "sched/place/place.h"

/* What can be told of their number without the site. */
MUST_USE enum err_code parts_check(const Resources *resources, struct err *err);

/* Lowers a time limit to what the first partition of each later component allows. */
int64_t parts_longest_s(const struct site *site, const Resources *resources, int64_t longest_s);

/* For a request that lists no partitions: lists those that it prefers. */
void parts_list_preferred(const struct site *site, Resources *resources, struct arena *arena);

/* Expands the patterns among a request's partitions, which has some, and puts the preferred ones
 * first. Spells out what follows from its slots and its group. Doing it again changes nothing. */
MUST_USE enum err_code parts_settle(const struct site *site, Resources *resources,
                                    struct arena *arena, struct err *err);

/* Refuses the edit of a chunk's field if it is not clear what that would mean for this job. */
MUST_USE enum err_code parts_check_edit(const Resources *resources, JobField field,
                                        struct err *err);

/* Refuses to act on one component of a job, which starts and ends as a whole. */
MUST_USE enum err_code parts_check_action(const Job *record, const JobRef *ref, JobAction action,
                                          struct err *err);

/* Adds the pieces and the environment to a placement that has a share for each seat, and puts the
 * shares in the order in which the pieces first use them. */
void parts_record(const struct seating *seating, struct arena *arena, Placement *placement);

/* Adds what only the request knows, such as its own name for an implied environment. */
void parts_complete(const Resources *resources, Placement *placement);

void parts_describe_environments(const struct site *site, ClusterInfo *cluster,
                                 struct arena *arena);

#endif
