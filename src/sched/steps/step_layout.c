#include "sched/steps/step_layout.h"

#include <inttypes.h>

#include "base/size.h"
#include "model/limits.h"
#include "model/wire.h"
#include "sched/steps/step_fit.h"

/* The most that the job has on any node that the step may use, and on all of them. */
struct holdings {
    uint32_t nodes;
    uint64_t cpus;
    uint64_t tasks; /* that the step would put on them */
    uint32_t most_cpus;
    size_t gpus;
    size_t most_gpus;
    uint64_t most_memory_mib;
};

static struct holdings survey(const struct step_wish *wish)
{
    struct holdings held = {0};
    for (size_t i = 0; i < wish->placement->n_shares; i++) {
        const Share *share = wish->placement->shares[i];
        if (wish->welcome[i] == STEP_NODE_BARRED)
            continue;
        if (wish->tasks_on && held.nodes < wish->min_nodes)
            held.tasks += wish->tasks_on[i];
        held.nodes++;
        held.cpus += step_usable_cpus(wish, share);
        held.most_cpus = GREATER(held.most_cpus, step_usable_cpus(wish, share));
        held.most_gpus = GREATER(held.most_gpus, share->n_gpus);
        held.gpus += share->n_gpus;
        held.most_memory_mib = GREATER(held.most_memory_mib, share->memory_mib);
    }
    held.tasks += wish->tasks;
    return held;
}

static enum err_code lacks_memory(const struct step_wish *wish, struct err *err)
{
    AUTO_BUF struct buf wanted = {0};
    AUTO_BUF struct buf held = {0};
    size_format(&wanted, wish->request->chunk->memory_mib);
    const char *unit = wish->memory_per_gpu_mib ? "GPU" : "CPU";
    size_format(&held, survey(wish).most_memory_mib);
    return err_set(err, ERR_STEP_MEMORY,
                   "the step asks for %s for each %s, and the job has at most %s on a node",
                   wanted.data, wish->memory_per_node_mib ? "node" : unit, held.data);
}

static enum err_code lacks_gpus(const struct step_wish *wish, struct err *err)
{
    static const char *const bases[] = {[GRES_BASIS__ON_EACH_NODE] = "on each node",
                                        [GRES_BASIS__FOR_EACH_TASK] = "for each task",
                                        [GRES_BASIS__IN_ALL] = "in all, and one on each node"};
    const struct gpu_need *need = &wish->gpus;
    struct holdings held = survey(wish);
    return err_set(err, ERR_NO_SUCH_GRES,
                   "the step asks for GPUs%s%.80s, %" PRId64
                   " %s; the job has %zu of any type, and at most %zu on a node",
                   *need->kinds->type ? " of type " : "", need->kinds->type,
                   need->lot_size * GREATER(need->lots, 1), bases[need->basis], held.gpus,
                   held.most_gpus);
}

static enum err_code lacks_cpus(const struct step_wish *wish, struct err *err)
{
    struct holdings held = survey(wish);
    if (wish->request->overcommit)
        return err_set(err, ERR_STEP_CPUS,
                       "the step has %" PRIu64 " tasks, and the limit is %d on each node",
                       held.tasks, LIMIT_OVERCOMMITTED_TASKS);
    return err_set(err, ERR_STEP_CPUS,
                   "the step needs %" PRIu64 " CPUs, %u for each task, on at most %u of the job's "
                   "nodes; those that it may use have %" PRIu64 " in all, and at most %u each",
                   held.tasks * wish->cpus_per_task, wish->cpus_per_task, wish->max_nodes,
                   held.cpus, held.most_cpus);
}

/* The cause is the thing without which it would fit. */
static enum err_code explain(const struct step_wish *wish, struct step_seat *scratch,
                             struct err *err)
{
    struct step_wish modest = *wish;
    modest.memory_per_node_mib = modest.memory_per_cpu_mib = modest.memory_per_gpu_mib = 0;
    if (step_fit(&modest, NULL, scratch))
        return lacks_memory(wish, err);
    modest.gpus = (struct gpu_need){0};
    return step_fit(&modest, NULL, scratch) ? lacks_gpus(wish, err) : lacks_cpus(wish, err);
}

static enum err_code fit(struct step_wish *wish, const struct allotment *taken,
                         struct step_seat *seats, struct err *err)
{
    uint32_t nodes = step_fit(wish, NULL, seats);
    if (!nodes) {
        step_wish_disinherit(wish);
        nodes = step_fit(wish, NULL, seats);
    }
    if (!nodes)
        return explain(wish, seats, err);
    if (wish->request->overlap)
        return ERR_NONE;
    /* A step that takes whole nodes waits for them, and does not crowd onto those that are free. */
    if (!wish->request->exact && !wish->request->chunk->min_nodes)
        wish->min_nodes = nodes;
    if (!step_fit(wish, taken, seats))
        return err_set(err, ERR_TRY_LATER, "other steps of the job are using what this one needs");
    return ERR_NONE;
}

/* Free ones first; an overlapping step may not find enough of them. */
static void give_cpus(uint32_t usable, const struct bitmap *taken, uint64_t count, StepShare *share,
                      struct arena *arena)
{
    AUTO_FREE struct bitmap *picked = bitmap_new(usable);
    for (int even_if_taken = 0; even_if_taken <= 1; even_if_taken++) {
        for (uint32_t cpu = 0; cpu < usable && count > 0; cpu++) {
            if ((taken && bitmap_has(taken, cpu)) == even_if_taken) {
                bitmap_set(picked, cpu, true);
                count--;
            }
        }
    }
    BITMAP_FOR_EACH (cpu, picked)
        ARENA_PUSH(arena, share->cpus, share->n_cpus, (uint32_t)cpu);
}

static gpu_set pick_gpus(const struct step_wish *wish, const Share *held, gpu_set taken,
                         uint32_t lots)
{
    gpu_set all = gpu_set_of(held->gpus, held->n_gpus);
    if (!wish->names_gpus)
        return all;
    gpu_set picked = gpus_pick(&wish->gpus, lots, step_hardware(wish, held), all & ~taken);
    return picked ? picked : gpus_pick(&wish->gpus, lots, step_hardware(wish, held), all);
}

static StepShare *make_share(const struct step_wish *wish, const struct allotment *taken,
                             uint32_t position, struct step_seat seat, struct arena *arena)
{
    const Share *held = wish->placement->shares[position];
    const struct allotment_part *part = &taken->parts[position];
    StepShare *share = wire_new(arena, &step_share__descriptor);
    share->node = held->node;
    share->position = position;
    share->ranks = arena_alloc(arena, seat.tasks * sizeof *share->ranks);
    gpu_set_list(pick_gpus(wish, held, part->gpus, seat.gpu_lots), arena, &share->gpus,
                 &share->n_gpus);

    const StepRequest *request = wish->request;
    uint64_t own_gpus = wish->names_gpus ? share->n_gpus : 0;
    uint32_t usable = step_usable_cpus(wish, held);
    uint64_t spare_cpus = usable - (request->overlap ? 0 : part->cpu_count);
    uint64_t cpus = GREATER((uint64_t)seat.tasks * wish->cpus_per_task,
                            own_gpus * request->chunk->cpus_per_gpu);
    give_cpus(usable, part->cpus, request->exact ? LESSER(cpus, spare_cpus) : spare_cpus, share,
              arena);

    uint64_t spare_mib = held->memory_mib - (request->overlap ? 0 : part->memory_mib);
    uint64_t memory_mib = wish->memory_per_node_mib + wish->memory_per_cpu_mib * share->n_cpus +
                          wish->memory_per_gpu_mib * own_gpus;
    share->memory_mib = LESSER(memory_mib, spare_mib);
    return share;
}

static void give_ranks(const struct step_wish *wish, const struct step_seat *seats,
                       StepShare *const *by_position, const Step *step)
{
    for (uint32_t rank = 0; wish->node_of_task && rank < step->task_count; rank++) {
        StepShare *share = by_position[wish->node_of_task[rank]];
        share->ranks[share->n_ranks++] = rank;
    }
    const uint32_t hands[] = {[DISTRIBUTION__BLOCK] = UINT32_MAX,
                              [DISTRIBUTION__CYCLIC] = 1,
                              [DISTRIBUTION__PLANE] = wish->request->plane_size};
    for (uint32_t rank = 0; !wish->node_of_task && rank < step->task_count;) {
        for (size_t i = 0; i < step->n_shares; i++) {
            StepShare *share = step->shares[i];
            size_t more = LESSER(hands[wish->request->distribution],
                                 seats[share->position].tasks - share->n_ranks);
            for (; more > 0; more--)
                share->ranks[share->n_ranks++] = rank++;
        }
    }
}

enum err_code step_lay_out(const struct site *site, const Job *job, const struct allotment *taken,
                           const StepRequest *request, struct arena *arena, Step *step,
                           struct err *err)
{
    struct step_wish wish;
    TRY(step_wish_make(site, job, request, arena, &wish, err));
    size_t count = job->placement->n_shares;
    struct step_seat *seats = arena_alloc(arena, count * sizeof *seats);
    uint64_t tasks = wish.tasks;
    if (tasks <= LIMIT_STEP_TASKS)
        TRY(fit(&wish, taken, seats, err));
    for (size_t i = 0; !wish.tasks && i < count; i++)
        tasks += seats[i].tasks;
    if (tasks > LIMIT_STEP_TASKS)
        return err_set(err, ERR_STEP_CPUS, "the step has %" PRIu64 " tasks, and the limit is %d",
                       tasks, LIMIT_STEP_TASKS);

    step->request = wish.request;
    step->request->chunk->cpus_per_task = wish.cpus_per_task;
    step->owns_gpus = wish.names_gpus;
    step->task_count = (uint32_t)tasks;
    StepShare **by_position = arena_alloc(arena, count * sizeof(StepShare *));
    for (uint32_t i = 0; i < count; i++) {
        if (seats[i].tasks == 0)
            continue;
        by_position[i] = make_share(&wish, taken, i, seats[i], arena);
        step->cpu_count += (uint32_t)by_position[i]->n_cpus;
        ARENA_PUSH(arena, step->shares, step->n_shares, by_position[i]);
    }
    give_ranks(&wish, seats, by_position, step);
    return ERR_NONE;
}
