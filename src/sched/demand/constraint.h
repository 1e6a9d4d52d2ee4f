/* constraint.h - which nodes have the features that a job asks for. */
#ifndef SCHED_DEMAND_CONSTRAINT_H
#define SCHED_DEMAND_CONSTRAINT_H

#include "site/site.h"

enum {
    CONSTRAINT_MOST_QUOTAS = 8
};

/* At least `count` of the job's nodes are among `nodes`. No node counts towards two quotas. */
struct quota {
    struct bitmap *nodes;
    int64_t count;
};

/* A zeroed one allows anything. */
struct constraint {
    struct bitmap *nodes; /* every node is among these, unless it is NULL */
    struct bitmap **sets; /* all nodes come from one of these, if there are any */
    size_t set_count;
    bool is_group; /* the sets come from the job's group_by */
    struct quota quotas[CONSTRAINT_MOST_QUOTAS];
    size_t quota_count;
    int64_t quota_nodes; /* the sum of their counts */
};

/* Reads an expression such as "fastio&(avx2|avx512)", "[rack1|rack2]" or "[big*1&small*4]". A comma
 * is an &. As in Slurm, & and | bind equally and are read from the left. The caller owns the
 * result. constraint_free accepts NULL. */
MUST_USE enum err_code constraint_new(const struct site *site, const char *expression,
                                      struct constraint **constraint, struct err *err);
void constraint_free(struct constraint *constraint);

#endif
