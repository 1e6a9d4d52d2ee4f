#include "sched/place/share_out.h"

#include "base/alloc.h"

enum {
    FEW_NODES = 16
};

struct share {
    struct load room;
    struct load given;
};

static int64_t *part_of(struct load *load, bool lots)
{
    return lots ? &load->lots : &load->tasks;
}

/* Tasks or lots, as evenly as the nodes' room allows, with the odd ones on the first nodes. */
static void spread(int64_t left, bool lots, struct share *shares, size_t count)
{
    while (left > 0) {
        int64_t round = GREATER(left / (int64_t)count, 1);
        for (size_t i = 0; i < count; i++) {
            int64_t *given = part_of(&shares[i].given, lots);
            int64_t room = *part_of(&shares[i].room, lots) - *given;
            int64_t more = LESSER(LESSER(round, left), room);
            *given += more;
            left -= more;
        }
    }
}

static void fill_in_turn(int64_t left, struct share *shares, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        shares[i].given.tasks = LESSER(shares[i].room.tasks, left - (int64_t)(count - 1 - i));
        left -= shares[i].given.tasks;
    }
}

/* A job that wants no GPU leaves a CPU for each free one, as far as its other nodes have room. */
static void measure_room(const struct demand *demand, struct candidate_list chosen,
                         struct share *shares)
{
    int64_t slack = -demand->tasks;
    for (size_t i = 0; i < chosen.count; i++) {
        shares[i] = (struct share){chosen.items[i]->capacity};
        slack += shares[i].room.tasks;
    }
    for (size_t i = 0; i < chosen.count; i++) {
        const struct candidate *node = chosen.items[i];
        if (!node->spared)
            continue;
        int64_t harmless = GREATER((node->free_cpus - node->free_gpus) / demand->cpus_per_task, 1);
        int64_t cut = LESSER(GREATER(shares[i].room.tasks - harmless, 0), slack);
        shares[i].room.tasks -= cut;
        slack -= cut;
    }
}

void share_out(const struct attempt *attempt, struct candidate_list chosen, struct seating *seating)
{
    const struct demand *demand = attempt->demand;
    const struct pool *pool = attempt->pool;
    struct share few[FEW_NODES];
    AUTO_FREE struct share *many =
        chosen.count > FEW_NODES ? xrealloc(NULL, chosen.count, sizeof *many) : NULL;
    struct share *shares = many ? many : few;
    candidates_sort_by_position(chosen);
    measure_room(demand, chosen, shares);
    if (demand->fills_nodes)
        fill_in_turn(demand->tasks, shares, chosen.count);
    else
        spread(demand->tasks, false, shares, chosen.count);
    spread(demand->gpus.lots, true, shares, chosen.count);
    seating->partition = attempt->partition;
    seating->seats = xrealloc(seating->seats, chosen.count, sizeof *seating->seats);
    seating->count = chosen.count;
    seating->piece_count = 0;
    seating->environment = NULL;
    for (size_t i = 0; i < chosen.count; i++) {
        size_t node = chosen.items[i]->node;
        struct load load = load_complete(demand, shares[i].given);
        seating->seats[i] =
            (struct seat){node, load.tasks,
                          load_cost(demand, attempt->partition, &pool->site->nodes[node], load,
                                    pool->free[node].gpus)};
    }
}
