/* describer.h - what the parts of a description share. Private to src/site. */
#ifndef SITE_DESCRIBER_H
#define SITE_DESCRIBER_H

#include "site/description.h"

struct describer {
    const struct site *site;
    struct description_dates dates;
    struct arena *arena;
    Description *out;
    struct bitmap *transfer;   /* the compute nodes that move data */
    struct bitmap *for_jobs;   /* all but pools' berths, and nodes that only move data */
    struct bitmap *in_service; /* those of them that are in a partition, and have not retired */
};

/* Adds a sentence to a DescribedPartition or a DescribedPolicy. */
#define STATE(arena, out, ...) \
    ARENA_PUSH(arena, (out)->sentences, (out)->n_sentences, arena_printf(arena, __VA_ARGS__))

/* Each fills its own fields of `out`. */
void describe_nodes(const struct describer *describer);
void describe_storage(const struct describer *describer);
void describe_partitions(const struct describer *describer);
void describe_policies(const struct describer *describer);

/* The date, or an empty text. */
const char *describer_retirement(const struct describer *describer, size_t node);

DescribedTotals *describer_totals(const struct describer *describer, const struct bitmap *nodes);

/* Sentences about limits, each of which starts with `lead`, as in "In the QOS debug, ". */
void describe_limits(struct arena *arena, const char *lead, struct site_limits limits,
                     char ***sentences, size_t *count);

/* What a job suffers when it must give way: "is requeued, after a warning of 2 minutes". */
char *describe_preemption(struct arena *arena, const PreemptRule *rule);

/* It counts the users, and does not name them: "members of the group staff, and 2 named users". */
char *describe_people(struct arena *arena, const struct site_people *people);

#endif
