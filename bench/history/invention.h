/* invention.h - seeded, lifelike jobs that have ended, in the order of their submission. */
#ifndef BENCH_HISTORY_INVENTION_H
#define BENCH_HISTORY_INVENTION_H

#include <glib.h>

#include "base/strlist.h"
#include "model/changes.h"

struct member {
    char *user;
    char *account;
    uint32_t uid;
    uint32_t gid;
    double weight_so_far; /* its own, and those of the members before it */
};

/* The caller owns all its parts. */
struct invention {
    GRand *random;
    GArray *members;
    struct strlist nodes;
    struct strlist partitions;
    int64_t since_ms;
    int64_t until_ms;
    uint64_t first_id;
    uint64_t job_count;
    uint64_t made;
};

/* Adds one submission, which is a job or all the tasks of an array, with their steps. */
void invention_add_next(struct invention *invention, struct changes *changes);

#endif
