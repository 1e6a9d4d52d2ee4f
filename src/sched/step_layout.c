#include "sched/step_layout.h"

#include <inttypes.h>

#include "base/size.h"
#include "model/limits.h"
#include "model/wire.h"
#include "sched/step_fit.h"

/* The most that the job has on any node that the step may use, and on all of them. */
struct holdings {
    uint32_t nodes;
    uint64_t cpus;
    uint64_t tasks; /* that the step would put on them */
    uint32_t most_cpus;
    uint32_t most_gpus;
    uint64_t most_memory_mib;
};

static struct holdings survey(const struct step_wish *wish)
{
    struct holdings held = {0};
    for (size_t i = 0; i < wish->placement->n_shares; i++) {
        const Share *share = wish->placement->shares[i];
        if (wish->welcome[i] == STEP_NODE_BARRED)
            continue;
        uint32_t gpus = 0;
        for (size_t gpu = 0; gpu < share->n_gpus; gpu++)
            gpus += step_gpu_suits(wish, share, gpu);
        if (wish->tasks_on && held.nodes < wish->min_nodes)
            held.tasks += wish->tasks_on[i];
        held.nodes++;
        held.cpus += share->cpus;
        held.most_cpus = GREATER(held.most_cpus, share->cpus);
        held.most_gpus = GREATER(held.most_gpus, gpus);
        held.most_memory_mib = GREATER(held.most_memory_mib, share->memory_mib);
    }
    held.tasks += wish->tasks;
    return held;
}

static enum err_code lacks_memory(const struct step_wish *wish, struct err *err)
{
    AUTO_BUF struct buf wanted = {0};
    AUTO_BUF struct buf held = {0};
    size_format(&wanted, wish->memory_per_node_mib + wish->memory_per_cpu_mib);
    size_format(&held, survey(wish).most_memory_mib);
    return err_set(err, ERR_STEP_MEMORY,
                   "the step asks for %s for each %s, and the job has at most %s on a node",
                   wanted.data, wish->memory_per_cpu_mib ? "CPU" : "node", held.data);
}

static enum err_code lacks_gpus(const struct step_wish *wish, struct err *err)
{
    return err_set(err, ERR_NO_SUCH_GRES,
                   "the step asks for GPUs%s%.80s, %" PRIu64
                   " for each %s, and the job has at most %u on a node",
                   *wish->gpu_type ? " of type " : "", wish->gpu_type,
                   wish->gpus_per_task ? wish->gpus_per_task : wish->gpus_per_node,
                   wish->gpus_per_task ? "task" : "node", survey(wish).most_gpus);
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
static enum err_code explain(const struct step_wish *wish, uint32_t *scratch, struct err *err)
{
    struct step_wish modest = *wish;
    modest.memory_per_node_mib = modest.memory_per_cpu_mib = 0;
    if (step_fit(&modest, NULL, scratch))
        return lacks_memory(wish, err);
    modest.gpus_per_node = modest.gpus_per_task = 0;
    return step_fit(&modest, NULL, scratch) ? lacks_gpus(wish, err) : lacks_cpus(wish, err);
}

static enum err_code fit(struct step_wish *wish, const struct allotment *taken, uint32_t *tasks_on,
                         struct err *err)
{
    uint32_t nodes = step_fit(wish, NULL, tasks_on);
    /* The job's CPUs for each task are only a default, which gives way to more tasks. */
    if (!nodes && !wish->request->chunk->cpus_per_task) {
        wish->cpus_per_task = 1;
        nodes = step_fit(wish, NULL, tasks_on);
    }
    if (!nodes)
        return explain(wish, tasks_on, err);
    if (wish->request->overlap)
        return ERR_NONE;
    /* A step that takes whole nodes waits for them, and does not crowd onto those that are free. */
    if (!wish->request->exact && !wish->request->chunk->min_nodes)
        wish->min_nodes = nodes;
    if (!step_fit(wish, taken, tasks_on))
        return err_set(err, ERR_TRY_LATER, "other steps of the job are using what this one needs");
    return ERR_NONE;
}

/* Marks `count` of those that are allowed: first the free ones, as an overlapping step may not find
 * enough of them. */
static void pick(struct bitmap *picked, const struct bitmap *allowed, const struct bitmap *taken,
                 uint64_t count)
{
    for (int even_if_taken = 0; even_if_taken <= 1; even_if_taken++) {
        BITMAP_FOR_EACH (i, allowed) {
            if (count > 0 && (taken && bitmap_has(taken, i)) == even_if_taken) {
                bitmap_set(picked, i, true);
                count--;
            }
        }
    }
}

static void give_cpus(const struct step_wish *wish, const struct allotment_part *taken,
                      uint32_t tasks, StepShare *share, struct arena *arena)
{
    const Share *held = wish->placement->shares[share->position];
    uint64_t spare = held->cpus - (wish->request->overlap ? 0 : taken->cpu_count);
    uint64_t count = (uint64_t)tasks * wish->cpus_per_task;
    AUTO_FREE struct bitmap *all = bitmap_new(held->cpus);
    AUTO_FREE struct bitmap *picked = bitmap_new(held->cpus);
    for (uint32_t i = 0; i < held->cpus; i++)
        bitmap_set(all, i, true);
    pick(picked, all, taken->cpus, wish->request->exact ? LESSER(count, spare) : spare);
    BITMAP_FOR_EACH (cpu, picked)
        ARENA_PUSH(arena, share->cpus, share->n_cpus, (uint32_t)cpu);
}

static void give_gpus(const struct step_wish *wish, const struct allotment_part *taken,
                      uint32_t tasks, StepShare *share, struct arena *arena)
{
    const Share *held = wish->placement->shares[share->position];
    uint64_t count = GREATER(wish->gpus_per_node, wish->gpus_per_task * tasks);
    AUTO_FREE struct bitmap *suitable = bitmap_new(held->n_gpus);
    AUTO_FREE struct bitmap *picked = bitmap_new(held->n_gpus);
    for (size_t i = 0; i < held->n_gpus; i++)
        bitmap_set(suitable, i, step_gpu_suits(wish, held, i));
    pick(picked, suitable, taken->gpus, wish->names_gpus ? count : held->n_gpus);
    BITMAP_FOR_EACH (gpu, picked)
        ARENA_PUSH(arena, share->gpus, share->n_gpus, held->gpus[gpu]);
}

static StepShare *make_share(const struct step_wish *wish, const struct allotment *taken,
                             uint32_t position, uint32_t tasks, struct arena *arena)
{
    const Share *held = wish->placement->shares[position];
    const struct allotment_part *part = &taken->parts[position];
    StepShare *share = wire_new(arena, &step_share__descriptor);
    share->node = held->node;
    share->position = position;
    share->ranks = arena_alloc(arena, tasks * sizeof *share->ranks);
    give_cpus(wish, part, tasks, share, arena);
    give_gpus(wish, part, tasks, share, arena);
    uint64_t spare_mib = held->memory_mib - (wish->request->overlap ? 0 : part->memory_mib);
    share->memory_mib =
        LESSER(wish->memory_per_node_mib + wish->memory_per_cpu_mib * share->n_cpus, spare_mib);
    return share;
}

static void give_ranks(const struct step_wish *wish, const uint32_t *tasks_on,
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
                                 tasks_on[share->position] - share->n_ranks);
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
    uint32_t *tasks_on = arena_alloc(arena, count * sizeof *tasks_on);
    uint64_t tasks = wish.tasks;
    if (tasks <= LIMIT_STEP_TASKS)
        TRY(fit(&wish, taken, tasks_on, err));
    for (size_t i = 0; !wish.tasks && i < count; i++)
        tasks += tasks_on[i];
    if (tasks > LIMIT_STEP_TASKS)
        return err_set(err, ERR_STEP_CPUS, "the step has %" PRIu64 " tasks, and the limit is %d",
                       tasks, LIMIT_STEP_TASKS);

    step->request = wish.request;
    step->request->chunk->cpus_per_task = wish.cpus_per_task;
    step->owns_gpus = wish.names_gpus;
    step->task_count = (uint32_t)tasks;
    StepShare **by_position = arena_alloc(arena, count * sizeof(StepShare *));
    for (uint32_t i = 0; i < count; i++) {
        if (tasks_on[i] == 0)
            continue;
        by_position[i] = make_share(&wish, taken, i, tasks_on[i], arena);
        step->cpu_count += (uint32_t)by_position[i]->n_cpus;
        ARENA_PUSH(arena, step->shares, step->n_shares, by_position[i]);
    }
    give_ranks(&wish, tasks_on, by_position, step);
    return ERR_NONE;
}
