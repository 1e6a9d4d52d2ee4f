/* compound.h - demands that are placed by their parts. Private to src/sched.
 *
 * Of copies (copies.c): each part is a bare demand for one copy of a chunk, and the job needs all.
 * Of slots (slots.c): each part is a whole demand in one parallel environment, and it needs one.
 * Of components (components.c): each part is a whole demand, and it needs all.
 * The compound's own numbers, and the nodes of its choices, are bounds that any placement keeps.
 */
#ifndef SCHED_PLACE_COMPOUND_H
#define SCHED_PLACE_COMPOUND_H

#include "sched/place/place.h"

struct demand_part {
    struct demand *demand; /* which it owns */
    int64_t copies;
    bool apart; /* no two such copies, of any parts, share a node */
    const struct site_environment *environment;
};

/* Gives the kind, and the chunk that has the demand's own numbers. It borrows from `resources`. */
MUST_USE enum err_code compound_classify(const Resources *resources, enum demand_kind *kind,
                                         Chunk *own, struct err *err);

/* Whether it needs all its parts. */
static inline bool compound_is_sum(const struct demand *demand)
{
    return demand->kind != DEMAND_PLAIN && demand->kind != DEMAND_OF_SLOTS;
}

/* Makes the parts of a demand that has its own numbers. A plain one gets none. */
typedef enum err_code compound_read_fn(struct demand *demand, const struct pool *empty,
                                       const Resources *resources, const struct bitmap *allowed,
                                       struct err *err);

/* Fills in a choice that has only its partition, or says why the job could never run there. */
typedef enum err_code compound_choice_fn(const struct demand *demand, const struct pool *empty,
                                         const struct bitmap *allowed, struct demand_choice *choice,
                                         struct err *err);

/* As place_in_partition. */
typedef bool compound_place_fn(const struct demand *demand, const struct demand_choice *choice,
                               const struct pool *pool, const struct bitmap *allowed,
                               struct seating *seating);

compound_read_fn compound_read_parts, copies_read, slots_read, components_read;
compound_choice_fn compound_fill_choice, copies_fill_choice, slots_fill_choice,
    components_fill_choice;
compound_place_fn compound_place, copies_place, slots_place, components_place;

/* As place_capacity, for the part that the node suits best. */
int64_t compound_capacity(const struct demand *demand, const struct site_partition *partition,
                          const struct pool *pool, size_t node);

/* NULL if the part cannot run in the partition. */
const struct demand_choice *compound_choice_in(const struct demand *part,
                                               const struct site_partition *partition);

/* Puts the pieces in order, and makes the seats: one for each node, with their sums. */
void compound_sum_pieces(struct seating *seating);

#endif
