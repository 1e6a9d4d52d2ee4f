#include "sched/steps/step_fit.h"

#include <string.h>

#include "model/limits.h"

struct candidate {
    uint32_t position;
    struct step_seat room;
    bool required;
};

const Hardware *step_hardware(const struct step_wish *wish, const Share *share)
{
    static const Hardware none = HARDWARE__INIT;
    const struct site_node *node = site_find_host(wish->site, share->node);
    return node ? node->hardware : &none;
}

uint32_t step_usable_cpus(const struct step_wish *wish, const Share *share)
{
    uint32_t threads =
        wish->job_has_one_thread_per_core ? step_hardware(wish, share)->threads_per_core : 1;
    return GREATER(share->cpus / GREATER(threads, 1), 1);
}

static uint64_t room_for_lots(const struct step_wish *wish, const Share *share, gpu_set taken,
                              uint64_t cpus, uint64_t memory_mib)
{
    uint64_t size = (uint64_t)wish->gpus.lot_size;
    uint64_t lots = (uint64_t)gpus_count_lots(&wish->gpus, step_hardware(wish, share),
                                              gpu_set_of(share->gpus, share->n_gpus) & ~taken);
    if (wish->request->chunk->cpus_per_gpu)
        lots = LESSER(lots, cpus / wish->request->chunk->cpus_per_gpu / size);
    if (wish->memory_per_gpu_mib)
        lots = LESSER(lots, memory_mib / wish->memory_per_gpu_mib / size);
    return lots;
}

static struct step_seat room_on(const struct step_wish *wish, const Share *share,
                                const struct allotment_part *taken)
{
    uint64_t usable = step_usable_cpus(wish, share);
    uint64_t cpus = usable - LESSER(usable, taken->cpu_count);
    uint64_t memory_mib = share->memory_mib - taken->memory_mib;
    if ((!wish->request->exact && taken->cpu_count > 0) || memory_mib < wish->memory_per_node_mib)
        return (struct step_seat){0};
    if (wish->memory_per_cpu_mib)
        cpus = LESSER(cpus, memory_mib / wish->memory_per_cpu_mib);
    uint64_t tasks = cpus / wish->cpus_per_task;
    if (wish->request->overcommit && cpus > 0)
        tasks = GREATER(tasks, LIMIT_OVERCOMMITTED_TASKS);
    uint64_t lots = 0;
    if (wish->gpus.lot_size) {
        lots = room_for_lots(wish, share, taken->gpus, cpus, memory_mib);
        if (lots == 0 || wish->gpus.basis == GRES_BASIS__FOR_EACH_TASK)
            tasks = LESSER(tasks, lots);
    }
    return (struct step_seat){(uint32_t)LESSER(tasks, wish->most_per_node), (uint32_t)lots};
}

/* Those with room, the required ones first. None, if one of those has no room. */
static uint32_t find_candidates(const struct step_wish *wish, const struct allotment *taken,
                                struct candidate *candidates)
{
    static const struct allotment_part nothing = {0};
    static const enum step_welcome turns[] = {STEP_NODE_REQUIRED, STEP_NODE_ALLOWED};
    uint32_t count = 0;
    for (size_t turn = 0; turn < COUNT_OF(turns); turn++) {
        bool required = turns[turn] == STEP_NODE_REQUIRED;
        for (uint32_t i = 0; i < wish->placement->n_shares; i++) {
            if (wish->welcome[i] != turns[turn])
                continue;
            struct step_seat room =
                room_on(wish, wish->placement->shares[i], taken ? &taken->parts[i] : &nothing);
            if (room.tasks >= (wish->tasks_on ? wish->tasks_on[i] : 1))
                candidates[count++] = (struct candidate){i, room, required};
            else if (required)
                return 0;
        }
    }
    return count;
}

static int by_position(const void *a, const void *b)
{
    return COMPARE(((const struct candidate *)a)->position,
                   ((const struct candidate *)b)->position);
}

static int roomiest_first(const void *left, const void *right, void *wish)
{
    const struct candidate *a = left;
    const struct candidate *b = right;
    if (a->required != b->required)
        return COMPARE(b->required, a->required);
    if (a->room.gpu_lots != b->room.gpu_lots && ((const struct step_wish *)wish)->gpus.lots)
        return COMPARE(b->room.gpu_lots, a->room.gpu_lots);
    return a->room.tasks != b->room.tasks ? COMPARE(b->room.tasks, a->room.tasks)
                                          : by_position(a, b);
}

/* How many of the first candidates it takes, from `least` to `most`; 0 if those are too few. */
static uint32_t take_enough(const struct step_wish *wish, const struct candidate *candidates,
                            uint32_t least, uint32_t most)
{
    uint64_t tasks = 0;
    int64_t lots = 0;
    for (uint32_t count = 1; count <= most; count++) {
        tasks += candidates[count - 1].room.tasks;
        lots += candidates[count - 1].room.gpu_lots;
        if (count >= least && tasks >= wish->tasks && lots >= wish->gpus.lots)
            return wish->gpus.lots && count > wish->gpus.lots ? 0 : count;
    }
    return 0;
}

static uint32_t choose(const struct step_wish *wish, struct candidate *candidates, uint32_t found)
{
    if (found < wish->min_nodes)
        return 0;
    uint32_t wanted = LESSER(wish->wanted_nodes, found);
    while (wanted < found && candidates[wanted].required)
        wanted++;
    if (take_enough(wish, candidates, wanted, wanted))
        return wanted;
    qsort_r(candidates, found, sizeof *candidates, roomiest_first, (void *)wish);
    return take_enough(wish, candidates, wanted, LESSER(wish->max_nodes, found));
}

/* Evenly, as far as there is room, and so that no node goes without. */
static void deal(const struct step_wish *wish, const struct candidate *chosen, uint32_t count,
                 struct step_seat *seats)
{
    uint32_t hand =
        wish->request->distribution == DISTRIBUTION__PLANE ? wish->request->plane_size : 1;
    uint32_t left = wish->tasks;
    for (uint32_t unserved = count; left > 0;) {
        for (uint32_t i = 0; i < count; i++) {
            uint32_t *dealt = &seats[chosen[i].position].tasks;
            unserved -= unserved > 0;
            uint32_t more = LESSER(LESSER(hand, chosen[i].room.tasks - *dealt), left - unserved);
            *dealt += more;
            left -= more;
        }
    }
}

static bool has_the_jobs_shape(const struct step_wish *wish, const struct candidate *chosen,
                               uint32_t count)
{
    if (count != wish->placement->n_shares || wish->request->distribution == DISTRIBUTION__PLANE)
        return false;
    uint64_t tasks = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t planned = wish->placement->shares[i]->tasks;
        if (planned == 0 || planned > chosen[i].room.tasks)
            return false;
        tasks += planned;
    }
    return tasks == wish->tasks;
}

static void deal_gpus(const struct step_wish *wish, const struct candidate *chosen, uint32_t count,
                      struct step_seat *seats)
{
    for (uint32_t i = 0; !wish->gpus.lots && i < count; i++) {
        struct step_seat *seat = &seats[chosen[i].position];
        seat->gpu_lots = (uint32_t)gpus_lots_on_node(&wish->gpus, seat->tasks, i, count);
    }
    int64_t left = wish->gpus.lots;
    for (uint32_t i = 0; left > 0; i = (i + 1) % count) {
        if (seats[chosen[i].position].gpu_lots < chosen[i].room.gpu_lots) {
            seats[chosen[i].position].gpu_lots++;
            left--;
        }
    }
}

uint32_t step_fit(const struct step_wish *wish, const struct allotment *taken,
                  struct step_seat *seats)
{
    const Placement *placement = wish->placement;
    AUTO_FREE struct candidate *chosen = xcalloc(placement->n_shares, sizeof *chosen);
    uint32_t count = choose(wish, chosen, find_candidates(wish, taken, chosen));
    memset(seats, 0, placement->n_shares * sizeof *seats);
    if (count == 0)
        return 0;
    qsort(chosen, count, sizeof *chosen, by_position);
    bool settled = wish->tasks_on || has_the_jobs_shape(wish, chosen, count);
    for (uint32_t i = 0; settled && i < count; i++) {
        uint32_t position = chosen[i].position;
        seats[position].tasks =
            wish->tasks_on ? wish->tasks_on[position] : placement->shares[position]->tasks;
    }
    if (!settled)
        deal(wish, chosen, count, seats);
    deal_gpus(wish, chosen, count, seats);
    return count;
}
