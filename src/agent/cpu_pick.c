#include "agent/cpu_pick.h"

struct pick {
    hwloc_topology_t topology;
    hwloc_bitmap_t free;
    hwloc_bitmap_t held;
};

void cpu_set_add(hwloc_bitmap_t set, const uint32_t *cpus, size_t count)
{
    for (size_t i = 0; i < count; i++)
        hwloc_bitmap_set(set, cpus[i]);
}

void cpu_set_free(hwloc_bitmap_t *set)
{
    hwloc_bitmap_free(*set);
}

static unsigned weight(hwloc_const_bitmap_t set)
{
    return (unsigned)hwloc_bitmap_weight(set);
}

static hwloc_bitmap_t common(hwloc_const_bitmap_t a, hwloc_const_bitmap_t b)
{
    hwloc_bitmap_t both = hwloc_bitmap_alloc();
    hwloc_bitmap_and(both, a, b);
    return both;
}

/* Where hwloc knows of no cores, each thread is one. */
static hwloc_obj_t next_core(hwloc_topology_t topology, hwloc_obj_t previous)
{
    return hwloc_get_next_obj_by_depth(
        topology, hwloc_get_type_or_below_depth(topology, HWLOC_OBJ_CORE), previous);
}

static unsigned take_threads(struct pick *pick, hwloc_const_bitmap_t from, unsigned most)
{
    AUTO_CPU_SET hwloc_bitmap_t threads = common(from, pick->free);
    while (weight(threads) > most)
        hwloc_bitmap_clr(threads, (unsigned)hwloc_bitmap_last(threads));
    hwloc_bitmap_or(pick->held, pick->held, threads);
    hwloc_bitmap_andnot(pick->free, pick->free, threads);
    return weight(threads);
}

enum core_choice {
    WHOLE_AND_NEEDED,
    ALREADY_SPLIT,
    ANY_CORE,
    CORE_CHOICE_COUNT,
};

/* A core is split only when no split one has a thread left. */
static unsigned take_cores(struct pick *pick, hwloc_const_bitmap_t scope, unsigned count)
{
    unsigned left = count;
    for (enum core_choice choice = 0; choice < CORE_CHOICE_COUNT; choice++) {
        for (hwloc_obj_t core = NULL; left && (core = next_core(pick->topology, core));) {
            if (!hwloc_bitmap_intersects(core->cpuset, scope))
                continue;
            bool is_whole = hwloc_bitmap_isincluded(core->cpuset, pick->free);
            if (choice == WHOLE_AND_NEEDED ? is_whole && weight(core->cpuset) <= left
                                           : choice == ANY_CORE || !is_whole)
                left -= take_threads(pick, core->cpuset, left);
        }
    }
    return count - left;
}

/* The fullest that has enough, which keeps the emptier ones for wider jobs; or else the emptiest.
 */
static hwloc_obj_t best_numa_node(const struct pick *pick, hwloc_const_bitmap_t scope,
                                  unsigned count)
{
    AUTO_CPU_SET hwloc_bitmap_t usable = common(scope, pick->free);
    hwloc_obj_t best = NULL;
    unsigned best_room = 0;
    for (hwloc_obj_t node = NULL;
         (node = hwloc_get_next_obj_by_type(pick->topology, HWLOC_OBJ_NUMANODE, node));) {
        AUTO_CPU_SET hwloc_bitmap_t here = common(usable, node->cpuset);
        unsigned room = weight(here);
        if (best_room < count ? room > best_room : room >= count && room < best_room) {
            best = node;
            best_room = room;
        }
    }
    return best;
}

static unsigned take_within(struct pick *pick, hwloc_const_bitmap_t scope, unsigned count)
{
    unsigned left = count;
    for (hwloc_obj_t node = NULL; left && (node = best_numa_node(pick, scope, left));) {
        AUTO_CPU_SET hwloc_bitmap_t here = common(scope, node->cpuset);
        unsigned taken = take_cores(pick, here, left);
        if (taken == 0)
            break;
        left -= taken;
    }
    return count - left + take_cores(pick, scope, left);
}

static unsigned threads_per_core(hwloc_topology_t topology)
{
    return weight(next_core(topology, NULL)->cpuset);
}

static bool are_equally_near(const Gpu *a, const Gpu *b)
{
    return a->n_near_cpus == b->n_near_cpus &&
           (a->n_near_cpus == 0 || a->near_cpus[0] == b->near_cpus[0]);
}

/* Each GPU gets an equal part, in whole cores, and neighbouring GPUs take theirs together. */
static void take_near_gpus(struct pick *pick, const struct cpu_wish *wish,
                           hwloc_const_bitmap_t scope)
{
    unsigned threads = threads_per_core(pick->topology);
    for (size_t i = 0; i < wish->gpu_count; i++) {
        if (i + 1 < wish->gpu_count && are_equally_near(wish->gpus[i], wish->gpus[i + 1]))
            continue;
        AUTO_CPU_SET hwloc_bitmap_t near = hwloc_bitmap_alloc();
        cpu_set_add(near, wish->gpus[i]->near_cpus, wish->gpus[i]->n_near_cpus);
        hwloc_bitmap_and(near, near, scope);
        size_t due = (wish->count * (i + 1) / wish->gpu_count + threads - 1) / threads * threads;
        take_within(pick, near, (unsigned)LESSER(due, wish->count) - weight(pick->held));
    }
}

/* NULL if none has a free CPU in the scope. */
static hwloc_obj_t emptiest_socket(const struct pick *pick, hwloc_const_bitmap_t scope)
{
    AUTO_CPU_SET hwloc_bitmap_t usable = common(scope, pick->free);
    hwloc_obj_t best = NULL;
    unsigned best_room = 0;
    for (hwloc_obj_t socket = NULL;
         (socket = hwloc_get_next_obj_by_type(pick->topology, HWLOC_OBJ_PACKAGE, socket));) {
        AUTO_CPU_SET hwloc_bitmap_t here = common(usable, socket->cpuset);
        if (weight(here) > best_room) {
            best = socket;
            best_room = weight(here);
        }
    }
    return best;
}

/* Each socket gets an equal part, in whole tasks if there are enough of them. */
static void take_from_sockets(struct pick *pick, const struct cpu_wish *wish,
                              hwloc_const_bitmap_t scope)
{
    AUTO_CPU_SET hwloc_bitmap_t untouched = hwloc_bitmap_dup(scope);
    uint64_t parts = GREATER(wish->tasks, wish->sockets);
    hwloc_obj_t socket = NULL;
    for (uint64_t i = 1; i <= wish->sockets && (socket = emptiest_socket(pick, untouched)); i++) {
        uint64_t due = (parts * i + wish->sockets - 1) / wish->sockets * wish->count / parts;
        AUTO_CPU_SET hwloc_bitmap_t here = common(scope, socket->cpuset);
        take_within(pick, here, (unsigned)due - weight(pick->held));
        hwloc_bitmap_andnot(untouched, untouched, socket->cpuset);
    }
}

static hwloc_bitmap_t whole_cores(const struct pick *pick)
{
    hwloc_bitmap_t whole = hwloc_bitmap_alloc();
    for (hwloc_obj_t core = NULL; (core = next_core(pick->topology, core));)
        if (hwloc_bitmap_isincluded(core->cpuset, pick->free))
            hwloc_bitmap_or(whole, whole, core->cpuset);
    return whole;
}

bool cpu_pick(hwloc_topology_t topology, const struct cpu_wish *wish, hwloc_bitmap_t free,
              hwloc_bitmap_t held)
{
    if (weight(free) < wish->count)
        return false;
    struct pick pick = {topology, free, held};
    hwloc_const_bitmap_t all = hwloc_topology_get_topology_cpuset(topology);
    AUTO_CPU_SET hwloc_bitmap_t scope =
        wish->one_thread_per_core ? whole_cores(&pick) : hwloc_bitmap_dup(all);
    if (wish->sockets > 1)
        take_from_sockets(&pick, wish, scope);
    else
        take_near_gpus(&pick, wish, scope);
    take_within(&pick, scope, wish->count - weight(held));
    /* The controller counts threads, and cannot know that other jobs have split too many cores. */
    take_within(&pick, all, wish->count - weight(held));
    return true;
}

void cpu_pick_list(hwloc_topology_t topology, hwloc_const_bitmap_t held, bool one_thread_per_core,
                   struct arena *arena, Confinement *confinement)
{
    for (hwloc_obj_t core = NULL; (core = next_core(topology, core));) {
        AUTO_CPU_SET hwloc_bitmap_t threads = common(core->cpuset, held);
        for (int cpu = hwloc_bitmap_first(threads); cpu >= 0;
             cpu = one_thread_per_core ? -1 : hwloc_bitmap_next(threads, cpu))
            ARENA_PUSH(arena, confinement->cpus, confinement->n_cpus, (uint32_t)cpu);
    }
}
