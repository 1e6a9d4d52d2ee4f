#include "sched/place/compound.h"

#include "base/alloc.h"
#include "model/chunks.h"
#include "model/components.h"
#include "model/job.h"

static const struct {
    compound_read_fn *read;
    compound_choice_fn *fill_choice;
    compound_place_fn *place;
} kinds[] = {
    [DEMAND_OF_COPIES] = {copies_read, copies_fill_choice, copies_place},
    [DEMAND_OF_SLOTS] = {slots_read, slots_fill_choice, slots_place},
    [DEMAND_OF_COMPONENTS] = {components_read, components_fill_choice, components_place},
};

static enum err_code check_slots(const Resources *resources, struct err *err)
{
    const Parallel *parallel = resources->parallel;
    if (resources->n_chunks > 1 || resources->chunks[0]->copies)
        return err_set(err, ERR_INVALID, "a job in a parallel environment cannot have chunks");
    if (parallel->n_slots > LIMIT_SLOT_RANGES)
        return err_set(err, ERR_TOO_BIG, "a job may list at most %d ranges of slots",
                       LIMIT_SLOT_RANGES);
    if (!parallel_least_slots(parallel, 1))
        return err_set(err, ERR_INVALID, "it allows no number of slots from 1 to %d", LIMIT_COUNT);
    return ERR_NONE;
}

/* Copies of one chunk that cannot share a node are just so many nodes. */
static bool is_plain(const Resources *resources)
{
    return resources->n_chunks == 1 && (resources->chunks[0]->copies <= 1 ||
                                        resources->arrangement == ARRANGEMENT__ARRANGE_SCATTERED);
}

enum err_code compound_classify(const Resources *resources, enum demand_kind *kind, Chunk *own,
                                struct err *err)
{
    if ((unsigned)resources->arrangement > ARRANGEMENT__ARRANGE_PACKED ||
        resources->total_memory_mib > INT32_MAX)
        return err_set(err, ERR_INVALID, "the arrangement or the total memory is out of range");
    if (resources->parallel)
        TRY(check_slots(resources, err));
    if (!is_plain(resources)) {
        *kind = components_count(resources) ? DEMAND_OF_COMPONENTS : DEMAND_OF_COPIES;
        chunk__init(own);
        own->tasks = (uint32_t)LESSER(job_requested_size(resources).tasks, LIMIT_COUNT + 1);
        return ERR_NONE;
    }
    *kind = resources->parallel ? DEMAND_OF_SLOTS : DEMAND_PLAIN;
    *own = resources_chunk(resources, 0);
    if (own->copies)
        own->min_nodes = own->max_nodes = own->copies;
    if (resources->arrangement == ARRANGEMENT__ARRANGE_PACKED && own->min_nodes > 1)
        return err_set(err, ERR_INVALID, "a job that is packed on one node cannot have %u",
                       own->min_nodes);
    return ERR_NONE;
}

enum err_code compound_read_parts(struct demand *demand, const struct pool *empty,
                                  const Resources *resources, const struct bitmap *allowed,
                                  struct err *err)
{
    if (demand->kind == DEMAND_PLAIN)
        return ERR_NONE;
    return kinds[demand->kind].read(demand, empty, resources, allowed, err);
}

enum err_code compound_fill_choice(const struct demand *demand, const struct pool *empty,
                                   const struct bitmap *allowed, struct demand_choice *choice,
                                   struct err *err)
{
    return kinds[demand->kind].fill_choice(demand, empty, allowed, choice, err);
}

bool compound_place(const struct demand *demand, const struct demand_choice *choice,
                    const struct pool *pool, const struct bitmap *allowed, struct seating *seating)
{
    return kinds[demand->kind].place(demand, choice, pool, allowed, seating);
}

int64_t compound_capacity(const struct demand *demand, const struct site_partition *partition,
                          const struct pool *pool, size_t node)
{
    int64_t most = 0;
    for (size_t i = 0; i < demand->part_count; i++)
        most = GREATER(most, place_capacity(demand->parts[i].demand, partition, pool, node));
    return most;
}

const struct demand_choice *compound_choice_in(const struct demand *part,
                                               const struct site_partition *partition)
{
    for (size_t i = 0; i < part->choice_count; i++)
        if (part->choices[i].partition == partition)
            return &part->choices[i];
    return NULL;
}

static int compare_pieces(const void *left, const void *right)
{
    const struct piece *a = left;
    const struct piece *b = right;
    return a->part != b->part ? COMPARE(a->part, b->part) : COMPARE(a->node, b->node);
}

void compound_sum_pieces(struct seating *seating)
{
    qsort(seating->pieces, seating->piece_count, sizeof *seating->pieces, compare_pieces);
    struct seat *seats = xrealloc(seating->seats, seating->piece_count, sizeof *seats);
    for (size_t i = 0; i < seating->piece_count; i++) {
        const struct piece *piece = &seating->pieces[i];
        seats[i] = (struct seat){piece->node, piece->tasks, piece->amount};
    }
    qsort(seats, seating->piece_count, sizeof *seats, seat_compare);
    size_t count = 1;
    for (size_t i = 1; i < seating->piece_count; i++) {
        struct seat *last = &seats[count - 1];
        if (last->node != seats[i].node) {
            seats[count++] = seats[i];
            continue;
        }
        last->tasks += seats[i].tasks;
        last->amount = amount_plus(last->amount, seats[i].amount);
    }
    seating->seats = seats;
    seating->count = count;
    seating->environment = NULL;
}
