/* need.h - a few numbers that a job cannot do without, so that most jobs that do not fit can be
 * turned away without trying to place them. Passing proves nothing.
 */
#ifndef SCHED_NEED_H
#define SCHED_NEED_H

#include "sched/counter.h"

enum need_part {
    NEED_CPUS, /* in all */
    NEED_MEMORY_MIB,
    NEED_GPUS,
    NEED_NODES,
    NEED_NODE_CPUS, /* on its largest node */
    NEED_NODE_MEMORY_MIB,
    NEED_NODE_GPUS,
    NEED_SECONDS,
    NEED_PARTS,
};

/* What a job needs at least, or what some nodes offer at most. Larger numbers are INT32_MAX. */
struct need {
    int32_t of[NEED_PARTS];
};

static inline bool need_is_within(const struct need *need, const struct need *offer)
{
    int excess = 0;
    for (int i = 0; i < NEED_PARTS; i++)
        excess |= need->of[i] > offer->of[i];
    return !excess;
}

int32_t need_clamp(int64_t number);

/* Makes each part of `need` no more than that of `other`. */
void need_lower(struct need *need, const struct need *other);

void need_offer_node(struct need *offer, const struct amount *room);

/* A demand, with what is known of it before it is placed. It never changes, and its references
 * are counted atomically. */
struct mould {
    struct demand *demand;
    struct extent least;
    struct need need;
    struct amount on_each_node; /* with a count for `gpus` */
    int64_t mib_per_cpu;        /* 0 unless memory goes by the CPU */
};

/* It takes the demand over. */
struct mould *mould_new(const struct site *site, struct demand *demand);
struct mould *mould_share(struct mould *mould);
void mould_release(struct mould *mould);

/* What some nodes could do for one job. */
struct yield {
    int64_t nodes;
    int64_t cpus;
    int64_t gpus;
};

/* `sign` is -1 to take the node out again. */
void yield_count_node(struct yield *yield, const struct mould *mould, const struct amount *room,
                      int sign);
bool yield_is_enough(const struct yield *yield, const struct mould *mould);

#endif
