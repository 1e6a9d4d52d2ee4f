#include "sched/step_fit.h"

#include <string.h>

#include "model/limits.h"

struct candidate {
    uint32_t position;
    uint32_t room; /* in tasks */
    bool required;
};

bool step_gpu_suits(const struct step_wish *wish, const Share *share, size_t gpu)
{
    if (!*wish->gpu_type)
        return true;
    const struct site_node *node = site_find_host(wish->site, share->node);
    return node && share->gpus[gpu] < node->hardware->n_gpus &&
           strcmp(node->hardware->gpus[share->gpus[gpu]]->type, wish->gpu_type) == 0;
}

static uint64_t free_gpus(const struct step_wish *wish, const Share *share,
                          const struct allotment_part *taken)
{
    uint64_t count = 0;
    for (size_t i = 0; i < share->n_gpus; i++)
        count += !(taken->gpus && bitmap_has(taken->gpus, i)) && step_gpu_suits(wish, share, i);
    return count;
}

static uint32_t room_for_tasks(const struct step_wish *wish, const Share *share,
                               const struct allotment_part *taken)
{
    uint64_t cpus = share->cpus - taken->cpu_count;
    uint64_t memory_mib = share->memory_mib - taken->memory_mib;
    uint64_t gpus = wish->names_gpus ? free_gpus(wish, share, taken) : 0;
    if ((!wish->request->exact && taken->cpu_count > 0) || memory_mib < wish->memory_per_node_mib ||
        gpus < wish->gpus_per_node)
        return 0;
    if (wish->memory_per_cpu_mib)
        cpus = LESSER(cpus, memory_mib / wish->memory_per_cpu_mib);
    uint64_t tasks = cpus / wish->cpus_per_task;
    if (wish->request->overcommit && cpus > 0)
        tasks = GREATER(tasks, LIMIT_OVERCOMMITTED_TASKS);
    if (wish->gpus_per_task)
        tasks = LESSER(tasks, gpus / wish->gpus_per_task);
    return (uint32_t)LESSER(tasks, wish->most_per_node);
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
            uint32_t room = room_for_tasks(wish, wish->placement->shares[i],
                                           taken ? &taken->parts[i] : &nothing);
            if (room >= (wish->tasks_on ? wish->tasks_on[i] : 1))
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

static int roomiest_first(const void *left, const void *right)
{
    const struct candidate *a = left;
    const struct candidate *b = right;
    if (a->required != b->required)
        return COMPARE(b->required, a->required);
    return a->room != b->room ? COMPARE(b->room, a->room) : by_position(a, b);
}

/* How many of the first candidates it takes, from `least` to `most`; 0 if those are too few. */
static uint32_t take_enough(const struct candidate *candidates, uint32_t least, uint32_t most,
                            uint32_t tasks)
{
    uint64_t room = 0;
    for (uint32_t count = 1; count <= most; count++) {
        room += candidates[count - 1].room;
        if (count >= least && room >= tasks)
            return count;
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
    if (take_enough(candidates, wanted, wanted, wish->tasks))
        return wanted;
    qsort(candidates, found, sizeof *candidates, roomiest_first);
    return take_enough(candidates, wanted, LESSER(wish->max_nodes, found), wish->tasks);
}

/* Evenly, as far as there is room, and so that no node goes without. */
static void deal(const struct step_wish *wish, const struct candidate *chosen, uint32_t count,
                 uint32_t *tasks_on)
{
    uint32_t hand =
        wish->request->distribution == DISTRIBUTION__PLANE ? wish->request->plane_size : 1;
    uint32_t left = wish->tasks;
    for (uint32_t unserved = count; left > 0;) {
        for (uint32_t i = 0; i < count; i++) {
            uint32_t *dealt = &tasks_on[chosen[i].position];
            unserved -= unserved > 0;
            uint32_t more = LESSER(LESSER(hand, chosen[i].room - *dealt), left - unserved);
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
        if (planned == 0 || planned > chosen[i].room)
            return false;
        tasks += planned;
    }
    return tasks == wish->tasks;
}

uint32_t step_fit(const struct step_wish *wish, const struct allotment *taken, uint32_t *tasks_on)
{
    const Placement *placement = wish->placement;
    AUTO_FREE struct candidate *candidates = xcalloc(placement->n_shares, sizeof *candidates);
    uint32_t count = choose(wish, candidates, find_candidates(wish, taken, candidates));
    memset(tasks_on, 0, placement->n_shares * sizeof *tasks_on);
    if (count == 0)
        return 0;
    qsort(candidates, count, sizeof *candidates, by_position);
    if (!wish->tasks_on && !has_the_jobs_shape(wish, candidates, count)) {
        deal(wish, candidates, count, tasks_on);
        return count;
    }
    for (uint32_t i = 0; i < count; i++) {
        uint32_t position = candidates[i].position;
        tasks_on[position] =
            wish->tasks_on ? wish->tasks_on[position] : placement->shares[position]->tasks;
    }
    return count;
}
