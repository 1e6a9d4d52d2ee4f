/* cgroup.h - the cgroup of a job or of one of its parts, alike on v1 and v2.
 *
 * Processes live only in the parts. On v1 a cgroup has a folder in just those hierarchies where it
 * has something to do, since each costs time, and elsewhere it is in its job's.
 */
#ifndef SHEPHERD_CGROUP_H
#define SHEPHERD_CGROUP_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/err.h"
#include "model/job.pb-c.h"
#include "shepherd/cgroup_tree.h"
#include "shepherd/devices.h"

struct numbers {
    const uint32_t *items;
    size_t count;
};

/* What is zero is not limited, and nor is what the tree cannot limit. */
struct cgroup_limits {
    struct numbers cpus;
    uint64_t memory_mib;
    uint32_t processes;
    struct devices withheld;
    bool stands_alone; /* a part that must be frozen and timed by itself, which costs time on v1 */
};

struct cgroup;

/* `job` is NULL for a job's own. A failure leaves nothing. */
MUST_USE enum err_code cgroup_create(const struct cgroup_tree *tree, const struct cgroup *job,
                                     const char *name, const struct cgroup_limits *limits,
                                     struct cgroup **made, struct err *err);

/* A job's, that some other process made. */
struct cgroup *cgroup_find(const struct cgroup_tree *tree, const char *name);

/* Removes it with all below it, and frees it in any case. False if it is still in use. Accepts
 * NULL. */
bool cgroup_remove(struct cgroup *cgroup);

/* The same for an empty job that has only ever had one part, but what is as good as new is kept
 * for a later job, until the spawner next sweeps. */
bool cgroup_recycle(struct cgroup *job, struct cgroup *part);

/* Like fork, for a process with one thread; the child then calls cgroup_join. Between them they
 * avoid the kernel's lock on all thread groups, which can take 15 ms. */
MUST_USE enum err_code cgroup_fork(struct cgroup *part, pid_t *pid, struct err *err);
MUST_USE enum err_code cgroup_join(const struct cgroup *part, struct err *err);

MUST_USE enum err_code cgroup_adopt(const struct cgroup *part, pid_t pid, struct err *err);

/* With those of the cgroups below it. */
struct pids cgroup_members(const struct cgroup *cgroup);

/* False if it cannot be frozen alone. */
bool cgroup_freeze(const struct cgroup *cgroup, bool frozen);

/* v1 misses a process that is just going to sleep, as in vfork, until it is told to freeze again.
 */
bool cgroup_is_freezing(const struct cgroup *cgroup);

/* Returns how many it found. On v1 it is thawed too, or they would not die. */
size_t cgroup_kill(const struct cgroup *cgroup);

/* Sets what the kernel has counted, and leaves the rest. */
void cgroup_measure(const struct cgroup *cgroup, Outcome *outcome);
bool cgroup_counts_time(const struct cgroup *cgroup);

/* Likewise: what its processes hold now, with shared pages once, and no mere cache. */
void cgroup_measure_resident(const struct cgroup *cgroup, uint64_t *kib);

/* Does nothing unless it was created with CPUs. On v1 a job's must include those of its parts. */
MUST_USE enum err_code cgroup_bind(const struct cgroup *cgroup, struct numbers cpus,
                                   struct err *err);

#endif
