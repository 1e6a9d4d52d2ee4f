/* need.h - a few numbers that a job cannot do without, so that most jobs that do not fit can be
 * turned away without trying to place them. Passing proves nothing.
 */
#ifndef SCHED_DEMAND_NEED_H
#define SCHED_DEMAND_NEED_H

#include "base/macros.h"
#include "sched/queue/counter.h"

enum need_part {
    NEED_CPUS, /* in all */
    NEED_MEMORY_MIB,
    NEED_GPUS,
    NEED_NODES,
    NEED_NODE_CPUS, /* on its largest node */
    NEED_NODE_MEMORY_MIB,
    NEED_NODE_GPUS,
    NEED_SECONDS,
    NEED_EACH_CPUS, /* on each of its nodes */
    NEED_EACH_MEMORY_MIB,
    NEED_EACH_GPUS,
    NEED_EACH_TMP_MIB,
    NEED_MIB_PER_CPU,
    NEED_CLEAR_OF_WINDOWS, /* 1 if it must stay out of every window until its time limit */
    NEED_EXCESS,           /* how far over its share it is, and so must leave headroom */
    NEED_CLOSENESS,        /* more, the fewer islands it holds out for */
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

/* What some nodes have free, in all and at most on one. A zeroed one has no nodes. */
struct supply {
    int64_t nodes;
    int64_t cpus;
    int64_t memory_mib;
    int64_t gpus;
    int64_t most_cpus;
    int64_t most_memory_mib;
    int64_t most_gpus;
};

static inline void supply_add_node(struct supply *supply, const struct amount *room)
{
    if (room->cpus <= 0)
        return;
    int64_t gpus = room->gpus ? (int64_t)gpu_set_count(room->gpus) : 0;
    supply->nodes++;
    supply->cpus += room->cpus;
    supply->memory_mib += GREATER(room->memory_mib, 0);
    supply->gpus += gpus;
    supply->most_cpus = GREATER(supply->most_cpus, room->cpus);
    supply->most_memory_mib = GREATER(supply->most_memory_mib, room->memory_mib);
    supply->most_gpus = GREATER(supply->most_gpus, gpus);
}

/* To a job that lasts no longer. An offer meets all the parts from NEED_EACH_CPUS on. */
struct need supply_as_offer(struct supply supply, int32_t seconds);

/* A demand, with what is known of it before it is placed. It never changes, and its references
 * are counted atomically. */
struct mould {
    struct demand *demand;
    struct extent least;
    struct need need;
    struct amount on_each_node; /* with a count for `gpus` */
    int64_t mib_per_cpu;        /* 0 unless memory goes by the CPU */
    struct mould *lender;       /* see mould_borrow_nodes; NULL for none */
    struct mould *original;     /* see mould_retime; NULL for none */
};

/* It takes the demand over. */
struct mould *mould_new(const struct site *site, struct demand *demand);

/* A new one with another time limit, which shares all else with the original. That must be of a
 * plain demand, and choices_suit_time must hold for both limits. */
struct mould *mould_retime(struct mould *original, int64_t time_limit_s);

/* Before it is shared: gives up those of its sets of nodes that the lender has too. On a large site
 * they are most of its size. */
void mould_borrow_nodes(struct mould *mould, struct mould *lender);

struct mould *mould_share(struct mould *mould);
void mould_release(struct mould *mould);

/* What some nodes could do for one job. */
struct yield {
    int64_t nodes;
    int64_t cpus;
    int64_t gpus;
};

/* Of one node; all 0 if it can have no part in the job. */
static inline struct yield yield_of_room(const struct mould *mould, const struct amount *room)
{
    const struct amount *each = &mould->on_each_node;
    if (room->cpus < each->cpus || room->memory_mib < each->memory_mib ||
        (each->tmp_mib && room->tmp_mib < each->tmp_mib))
        return (struct yield){0};
    int64_t gpus = mould->least.of[MEASURE_GPUS] ? (int64_t)gpu_set_count(room->gpus) : 0;
    if (gpus < (int64_t)each->gpus)
        return (struct yield){0};
    bool lacks_memory = mould->mib_per_cpu && room->cpus * mould->mib_per_cpu > room->memory_mib;
    return (struct yield){1, lacks_memory ? room->memory_mib / mould->mib_per_cpu : room->cpus,
                          gpus};
}

/* `sign` is -1 to take it out again. */
static inline void yield_add(struct yield *yield, struct yield other, int64_t sign)
{
    yield->nodes += sign * other.nodes;
    yield->cpus += sign * other.cpus;
    yield->gpus += sign * other.gpus;
}

bool yield_is_enough(const struct yield *yield, const struct mould *mould);

#endif
