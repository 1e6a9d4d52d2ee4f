/* part.h - the insides of a containment, for the files that implement containment.h. */
#ifndef SHEPHERD_PART_H
#define SHEPHERD_PART_H

#include "shepherd/cgroup.h"
#include "shepherd/containment.h"
#include "shepherd/family.h"

struct part {
    int64_t id;
    struct cgroup *cgroup; /* NULL if the job has none */
    pid_t leader;          /* 0 unless it is alive, or waiting to be reaped */
    StepShare *share;      /* NULL if it has all that the job has */
    Outcome reaped;        /* what wait4 has told of it */
    struct part *next;
};

struct containment {
    const Launch *launch;
    const struct node *node;
    const JobSettings *settings;
    const Share *share;
    Confinement *confinement;
    struct tmp_folder *tmp_folder;
    bool has_tmp_folder;
    struct cgroup *cgroup;
    struct space *space;
    struct part *parts; /* the script's is always there, even on a node that runs none */
    pid_t *step_leaders;
    size_t step_leader_count;
    int64_t reaped_cpu_us; /* of all the parts that there have been */
    pid_t builder;         /* of the mounts, if that is no leader */
    bool builder_has_ended;
    bool has_had_other_parts;
    bool step_ran_out_of_memory;
};

struct part *part_find(const struct containment *containment, int64_t id);

/* For a job without cgroups. Steps' keepers are left out. False if it has no processes. */
bool part_family(const struct containment *containment, int64_t id, struct family *family);

#endif
