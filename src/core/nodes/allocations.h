/* allocations.h - the allocations that stand behind the nodes of pools.
 *
 * A pool's nodes are berths, each of which is vacant or has one node of one allocation. The core
 * decides what to ask of Slurm. The driver does that, one chore at a time and only once the changes
 * are durable, and tells what came of it. An allocation is known by its name from before it is
 * asked for until Slurm no longer lists it, so a crash at any point loses none.
 */
#ifndef CORE_NODES_ALLOCATIONS_H
#define CORE_NODES_ALLOCATIONS_H

#include "core/core.h"

struct pool_chore {
    enum chore_kind {
        CHORE_NONE,
        CHORE_SUBMIT,
        CHORE_CANCEL,
        CHORE_POLL,
    } kind;
    const struct site_pool *pool;
    Allocation **allocations; /* copies; one, unless it is a poll */
    size_t count;
};

/* One job of Slurm's listing. */
struct sighting {
    const char *name;
    uint64_t slurm_id;
    const char *state;
    const char *reason;
    int64_t left_s; /* TIME_UNLIMITED if it has no end */
};

/* `tag` sets this cluster's names apart from those of its owner's others. */
struct pool_chore allocations_next_chore(struct core *core, const char *tag, struct arena *arena);

/* Lets one of an allocation's nodes join with the secret. */
void allocations_invite(struct core *core, const struct site_pool *pool, const char *node,
                        struct bytes secret);

/* `failure` is NULL if all went well. Names that are no longer known are ignored. */
void allocations_submitted(struct core *core, const char *name, uint64_t slurm_id,
                           const char *failure);
void allocations_polled(struct core *core, const char *pool, const struct sighting *sightings,
                        size_t count, const char *failure);

/* Keeps every pool from asking, and shows why; NULL lifts that. It is needed of each new core, and
 * while there is an obstacle. */
bool allocations_need_check(const struct core *core);
void allocations_set_obstacle(struct core *core, const char *why);

bool allocations_have(const struct core *core, const char *name);

/* What the site should now be told, in the arena; NULL if it knows that. A node takes no work
 * until the site has its size. */
Learnt *allocations_learn(const struct core *core, struct arena *arena);

PoolList *allocations_list(const struct core *core, struct arena *arena);

#endif
