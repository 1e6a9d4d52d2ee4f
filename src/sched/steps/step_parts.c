#include "sched/steps/step_parts.h"

#include <inttypes.h>

#include "base/alloc.h"
#include "model/components.h"
#include "model/wire.h"
#include "sched/steps/step_fit.h"

struct joining {
    const struct site *site;
    const Job *job;
    struct arena *arena;
    struct allotment *taken; /* by other steps, and by the parts so far */
    StepShare **by_position;
    Step *step;
};

/* Where a share of a component lies in the job's. */
struct window_on_share {
    uint32_t position;
    uint32_t first_cpu;
    uint32_t cpu_count;
};

/* A job that uses one thread of each core counts its cores. */
static uint32_t count_cpus(const struct joining *joining, const Share *share, uint32_t threads)
{
    struct step_wish wish = {
        .site = joining->site,
        .job_has_one_thread_per_core =
            joining->job->request->resources->chunks[0]->one_thread_per_core,
    };
    Share part = *share;
    part.cpus = threads;
    return step_usable_cpus(&wish, &part);
}

static struct window_on_share *find_windows(const struct joining *joining, uint32_t component)
{
    const Placement *placement = joining->job->placement;
    bool is_whole = !components_count(joining->job->request->resources);
    uint32_t *used = arena_alloc(joining->arena, placement->n_shares * sizeof *used);
    struct window_on_share *windows = NULL;
    size_t count = 0;
    for (uint32_t i = 0; is_whole && i < placement->n_shares; i++)
        ARENA_PUSH(joining->arena, windows, count,
                   ((struct window_on_share){i, 0, placement->shares[i]->cpus}));
    for (size_t i = 0; !is_whole && i < placement->n_pieces; i++) {
        const Piece *piece = placement->pieces[i];
        struct window_on_share window = {
            piece->share, used[piece->share],
            count_cpus(joining, placement->shares[piece->share], piece->cpus)};
        if (piece->chunk == component)
            ARENA_PUSH(joining->arena, windows, count, window);
        used[piece->share] += window.cpu_count;
    }
    return windows;
}

/* The caller owns the result. */
static struct allotment *taken_within(const struct allotment *taken, const Placement *whole,
                                      const Placement *own, const struct window_on_share *windows)
{
    struct allotment *within = allotment_new(own);
    for (size_t i = 0; i < own->n_shares; i++) {
        const struct allotment_part *all = &taken->parts[windows[i].position];
        const Share *share = own->shares[i];
        struct allotment_part *part = &within->parts[i];
        part->cpus = bitmap_new(share->cpus);
        for (uint32_t cpu = 0; all->cpus && cpu < windows[i].cpu_count; cpu++)
            bitmap_set(part->cpus, cpu, bitmap_has(all->cpus, windows[i].first_cpu + cpu));
        part->cpu_count = (uint32_t)bitmap_count(part->cpus);
        uint64_t spare_mib = whole->shares[windows[i].position]->memory_mib - all->memory_mib;
        part->memory_mib = share->memory_mib - LESSER(share->memory_mib, spare_mib);
        part->gpus = all->gpus;
    }
    return within;
}

static void add_numbers(uint32_t **all, size_t *count, const uint32_t *more, size_t more_count,
                        struct arena *arena)
{
    for (size_t i = 0; i < more_count; i++)
        ARENA_PUSH(arena, *all, *count, more[i]);
}

static void join_share(struct joining *joining, const StepShare *share)
{
    struct arena *arena = joining->arena;
    StepShare **joined = &joining->by_position[share->position];
    bool is_first = !*joined;
    if (is_first)
        *joined = wire_new(arena, &step_share__descriptor);
    StepShare *all = *joined;
    all->node = share->node;
    all->position = share->position;
    add_numbers(&all->ranks, &all->n_ranks, share->ranks, share->n_ranks, arena);
    AUTO_FREE struct bitmap *cpus =
        bitmap_new(joining->job->placement->shares[share->position]->cpus);
    for (size_t i = 0; i < all->n_cpus; i++)
        bitmap_set(cpus, all->cpus[i], true);
    for (size_t i = 0; i < share->n_cpus; i++)
        if (!bitmap_has(cpus, share->cpus[i]))
            ARENA_PUSH(arena, all->cpus, all->n_cpus, share->cpus[i]);
    gpu_set gpus = gpu_set_of(all->gpus, all->n_gpus) | gpu_set_of(share->gpus, share->n_gpus);
    all->gpus = NULL;
    all->n_gpus = 0;
    gpu_set_list(gpus, arena, &all->gpus, &all->n_gpus);
    bool is_limited = share->memory_mib && (is_first || all->memory_mib);
    all->memory_mib = is_limited ? all->memory_mib + share->memory_mib : 0;
}

/* The step's own chunk has the GPUs, for binding, if the parts that have any agree. */
static void join_gpus(Step *step, const Step *own, bool *has_gpus)
{
    bool sees_gpus = false;
    for (size_t i = 0; i < own->n_shares; i++)
        sees_gpus |= own->shares[i]->n_gpus > 0;
    if (!sees_gpus)
        return;
    Chunk *chunk = step->request->chunk;
    const Chunk *other = own->request->chunk;
    bool agrees = chunk->n_gres == 1 && other->n_gres == 1 &&
                  wire_compare(chunk->gres[0], other->gres[0]) == 0;
    if (!*has_gpus)
        chunk->gres = other->gres;
    chunk->n_gres = !*has_gpus || agrees ? other->n_gres : 0;
    chunk->tasks_per_gpu = *has_gpus ? 0 : other->tasks_per_gpu;
    step->owns_gpus = own->owns_gpus && (!*has_gpus || step->owns_gpus);
    *has_gpus = true;
}

static StepRequest request_of_part(const StepRequest *whole, const StepPart *part, bool shares_job)
{
    StepRequest request = *whole;
    request.n_parts = 0;
    request.chunk = part->chunk;
    request.required_nodes = part->required_nodes;
    request.excluded_nodes = part->excluded_nodes;
    request.first_node = part->first_node;
    request.exact = part->exact || shares_job;
    request.overcommit = part->overcommit;
    request.distribution = part->distribution;
    request.plane_size = part->plane_size;
    return request;
}

static enum err_code add_part(struct joining *joining, StepPart *part, bool *has_gpus,
                              struct err *err)
{
    const Job *job = joining->job;
    Step *step = joining->step;
    bool is_whole = !components_count(job->request->resources);
    const Job *view = is_whole ? job : component_view(job, part->component, joining->arena);
    const struct window_on_share *windows = find_windows(joining, part->component);
    StepRequest request =
        request_of_part(step->request, part, is_whole && step->request->n_parts > 1);
    struct allotment *taken =
        taken_within(joining->taken, job->placement, view->placement, windows);
    Step own = STEP__INIT;
    enum err_code code =
        step_lay_out(joining->site, view, taken, &request, joining->arena, &own, err);
    allotment_free(taken);
    TRY(code);
    if (step->task_count + own.task_count > LIMIT_STEP_TASKS)
        return err_set(err, ERR_STEP_CPUS, "the step has more tasks than the limit of %d",
                       LIMIT_STEP_TASKS);
    part->shares = NULL;
    part->n_shares = 0;
    for (size_t i = 0; i < own.n_shares; i++) {
        StepShare *share = own.shares[i];
        struct window_on_share window = windows[share->position];
        ARENA_PUSH(joining->arena, part->shares, part->n_shares, share->position);
        share->position = window.position;
        for (size_t r = 0; r < share->n_ranks; r++)
            share->ranks[r] += step->task_count;
        for (size_t c = 0; c < share->n_cpus; c++)
            share->cpus[c] += window.first_cpu;
        allotment_book(joining->taken, job->placement, &own, share, true);
        join_share(joining, share);
    }
    part->chunk = own.request->chunk;
    part->task_count = own.task_count;
    part->cpu_count = own.cpu_count;
    step->task_count += own.task_count;
    join_gpus(step, &own, has_gpus);
    return ERR_NONE;
}

static struct allotment *copy_of(const struct allotment *taken, const Placement *placement)
{
    struct allotment *copy = allotment_new(placement);
    for (size_t i = 0; taken && i < placement->n_shares; i++) {
        copy->parts[i] = taken->parts[i];
        copy->parts[i].cpus = taken->parts[i].cpus ? bitmap_copy(taken->parts[i].cpus) : NULL;
    }
    return copy;
}

/* `taken` is NULL for nothing. */
static enum err_code join(struct joining joining, const struct allotment *taken,
                          const StepRequest *request, struct err *err)
{
    const Placement *placement = joining.job->placement;
    Step *step = joining.step;
    step->request = wire_copy(joining.arena, request);
    step->request->chunk = wire_new(joining.arena, &chunk__descriptor);
    joining.by_position = arena_alloc(joining.arena, placement->n_shares * sizeof(StepShare *));
    joining.taken = copy_of(taken, placement);
    enum err_code code = ERR_NONE;
    bool has_gpus = false;
    for (size_t i = 0; !code && i < request->n_parts; i++) {
        code = add_part(&joining, step->request->parts[i], &has_gpus, err);
        if (code && request->n_parts > 1)
            err_prefix(err, "component %u", request->parts[i]->component);
    }
    allotment_free(joining.taken);
    TRY(code);
    step->request->chunk->cpus_per_task = step->request->parts[0]->chunk->cpus_per_task;
    for (size_t i = 0; i < placement->n_shares; i++) {
        if (!joining.by_position[i])
            continue;
        step->cpu_count += (uint32_t)joining.by_position[i]->n_cpus;
        ARENA_PUSH(joining.arena, step->shares, step->n_shares, joining.by_position[i]);
    }
    return ERR_NONE;
}

static enum err_code check_parts(const Job *job, const StepRequest *request, struct err *err)
{
    size_t count = components_count(job->request->resources);
    if (request->n_parts > LIMIT_COMPONENTS)
        return err_set(err, ERR_TOO_BIG, "a step may have at most %d parts", LIMIT_COMPONENTS);
    for (size_t i = 0; i < request->n_parts; i++) {
        const StepPart *part = request->parts[i];
        if (count == 0 && part->is_named && part->component > 0)
            return err_set(err, ERR_INVALID, "job %" PRIu64 " is not heterogeneous", job->id);
        if (count > 0 && part->component >= count)
            return err_set(err, ERR_INVALID,
                           "Requested het-group offset exceeds highest hetjob index (%u > %zu)",
                           part->component, count - 1);
    }
    return ERR_NONE;
}

enum err_code step_parts_lay_out(const struct site *site, const Job *job,
                                 const struct allotment *taken, const StepRequest *request,
                                 struct arena *arena, Step *step, struct err *err)
{
    bool is_whole = !components_count(job->request->resources) || request->launcher;
    if (request->n_parts == 0 && is_whole)
        return step_lay_out(site, job, taken, request, arena, step, err);
    StepRequest spelt_out = *request;
    if (request->n_parts == 0) {
        spelt_out.parts = NULL;
        ARENA_PUSH(arena, spelt_out.parts, spelt_out.n_parts, step_part_new(request, 0, arena));
    }
    TRY(check_parts(job, &spelt_out, err));
    Step trial = STEP__INIT;
    if (join((struct joining){site, job, arena, .step = &trial}, NULL, &spelt_out, err))
        return err->code != ERR_TRY_LATER
                   ? err->code
                   : err_set(err, ERR_STEP_CPUS,
                             "each part of the step fits in the job, but not all %zu at once",
                             spelt_out.n_parts);
    return join((struct joining){site, job, arena, .step = step}, taken, &spelt_out, err);
}
