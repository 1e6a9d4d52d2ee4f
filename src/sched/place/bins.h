/* bins.h - a node, while the copies of a job's chunks are being packed on it. Private to packing.
 */
#ifndef SCHED_PLACE_BINS_H
#define SCHED_PLACE_BINS_H

#include "sched/place/packing.h"

struct bin {
    size_t node;
    const struct site_node *declared;
    struct amount room;  /* nothing, if the job would need the node whole and cannot have it */
    uint64_t welcome;    /* a hash of the parts whose constraints allow it */
    int64_t island_cpus; /* free under its switch */
    bool is_used;
    bool has_lone_copy; /* of a part that keeps apart */
    bool skimps;        /* a part's default memory is only what the others leave */
};

struct bin bin_new(const struct packing_task *task, size_t node);

struct load bin_copy_load(const struct demand *part);

/* In copies of the part; never more than it has. */
int64_t bin_capacity(const struct packing_task *task, const struct bin *bin, size_t part);
void bin_take(const struct packing_task *task, struct bin *bin, size_t part, int64_t copies);

/* The fuller first. Twins are equal, and any packing of one would do for the other. */
int bin_compare(const struct bin *a, const struct bin *b);
bool bin_is_twin(const struct bin *a, const struct bin *b);

/* What bin_take took from `before`, with any more default memory that `packed` has left for it. */
struct piece bin_piece(const struct packing_task *task, const struct bin *before,
                       struct bin *packed, size_t part, int64_t copies);

/* Gives the seats the rest of those nodes that the job has to itself. */
void bins_round_up(const struct packing_task *task, struct seating *seating);

#endif
