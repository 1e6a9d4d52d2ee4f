#include "model/components.h"

#include <string.h>

#include "base/macros.h"
#include "model/gpus.h"
#include "model/job.h"
#include "model/wire.h"

size_t components_count(const Resources *resources)
{
    bool is_whole = resources->n_components + 1 == resources->n_chunks;
    return resources->n_components && is_whole ? resources->n_chunks : 0;
}

Resources component_resources(const Resources *resources, size_t position)
{
    Resources own = *resources;
    own.chunks = resources->chunks + position;
    own.n_chunks = 1;
    own.n_components = 0;
    if (position == 0)
        return own;
    const Component *component = resources->components[position - 1];
    own.partitions = component->partitions;
    own.n_partitions = component->n_partitions;
    own.required_nodes = component->required_nodes;
    own.excluded_nodes = component->excluded_nodes;
    own.exclusive = component->exclusive;
    own.contiguous = component->contiguous;
    own.fewest_nodes = component->fewest_nodes;
    own.spread = component->spread;
    own.n_licences = 0;
    return own;
}

static Share *share_of_piece(const Piece *piece, const Share *whole, struct arena *arena)
{
    Share *share = wire_new(arena, &share__descriptor);
    share->node = whole->node;
    share->ended = whole->ended;
    share->tasks = piece->tasks;
    share->cpus = piece->cpus;
    share->memory_mib = piece->memory_mib;
    for (size_t i = 0; i < LESSER(whole->n_gpus, whole->n_gpu_types); i++) {
        if (!(piece->gpus & gpu_set_of(&whole->gpus[i], 1)))
            continue;
        ARENA_PUSH(arena, share->gpus, share->n_gpus, whole->gpus[i]);
        ARENA_PUSH(arena, share->gpu_types, share->n_gpu_types, whole->gpu_types[i]);
    }
    return share;
}

static Placement *placement_view(const Placement *whole, size_t position, struct arena *arena)
{
    if (!whole)
        return NULL;
    Placement *placement = wire_new(arena, &placement__descriptor);
    for (size_t i = 0; i < whole->n_pieces; i++) {
        const Piece *piece = whole->pieces[i];
        if (piece->chunk != position)
            continue;
        placement->partition = piece->partition;
        ARENA_PUSH(arena, placement->shares, placement->n_shares,
                   share_of_piece(piece, whole->shares[piece->share], arena));
    }
    return placement;
}

static Outcome *without_usage(const Outcome *outcome, struct arena *arena)
{
    if (!outcome)
        return NULL;
    Outcome *bare = wire_new(arena, &outcome__descriptor);
    bare->exit_status = outcome->exit_status;
    bare->signal = outcome->signal;
    bare->run_ms = outcome->run_ms;
    return bare;
}

Job *component_view(const Job *job, size_t position, struct arena *arena)
{
    const Resources *resources = job->request->resources;
    Resources own = component_resources(resources, position);
    Job *view = arena_copy(arena, job, sizeof *job);
    view->id += position;
    view->component = wire_new(arena, &component_place__descriptor);
    view->component->position = (uint32_t)position;
    view->component->count = (uint32_t)resources->n_chunks;
    view->request = arena_copy(arena, job->request, sizeof *job->request);
    view->request->resources = arena_copy(arena, &own, sizeof own);
    view->placement = placement_view(job->placement, position, arena);
    view->expected_placement = placement_view(job->expected_placement, position, arena);
    if (job->billing) {
        view->billing = wire_copy(arena, job->billing);
        view->billing->rate *= (double)job_size(view).cpus / (double)GREATER(job_size(job).cpus, 1);
    }
    if (position == 0)
        return view;
    if (*resources->components[position - 1]->name)
        view->request->name = resources->components[position - 1]->name;
    view->outcome = without_usage(job->outcome, arena);
    view->steps_user_cpu_us = view->steps_system_cpu_us = 0;
    return view;
}

uint64_t component_record_id(const Job *job)
{
    return job->id - (job->component ? job->component->position : 0);
}

static void add_shares_of_part(Step *shown, const Step *step, const StepPart *part,
                               const Placement *placement, struct arena *arena)
{
    for (size_t i = 0; i < part->n_shares; i++) {
        uint32_t position = part->shares[i];
        if (position >= placement->n_shares)
            continue;
        const Share *held = placement->shares[position];
        for (size_t s = 0; s < step->n_shares; s++) {
            if (strcmp(step->shares[s]->node, held->node) != 0)
                continue;
            StepShare *share = arena_copy(arena, step->shares[s], sizeof *share);
            gpu_set gpus =
                gpu_set_of(share->gpus, share->n_gpus) & gpu_set_of(held->gpus, held->n_gpus);
            share->position = position;
            share->memory_mib = LESSER(share->memory_mib, held->memory_mib);
            share->gpus = NULL;
            share->n_gpus = 0;
            gpu_set_list(gpus, arena, &share->gpus, &share->n_gpus);
            ARENA_PUSH(arena, shown->shares, shown->n_shares, share);
        }
    }
}

Step *component_step_view(const Step *step, const Job *view, struct arena *arena)
{
    const StepRequest *request = step->request;
    uint32_t position = view->component->position;
    if (request->n_parts == 0 || !view->placement)
        return position == 0 ? (Step *)step : NULL;
    Step *shown = arena_copy(arena, step, sizeof *step);
    shown->shares = NULL;
    shown->n_shares = shown->task_count = shown->cpu_count = 0;
    for (size_t i = 0; i < request->n_parts; i++) {
        const StepPart *part = request->parts[i];
        if (part->component != position)
            continue;
        shown->task_count += part->task_count;
        shown->cpu_count += part->cpu_count;
        add_shares_of_part(shown, step, part, view->placement, arena);
    }
    if (request->parts[0]->component != position)
        shown->outcome = without_usage(step->outcome, arena);
    return shown->task_count ? shown : NULL;
}

StepPart *step_part_new(const StepRequest *request, uint32_t component, struct arena *arena)
{
    StepPart *part = wire_new(arena, &step_part__descriptor);
    part->chunk = request->chunk;
    part->required_nodes = request->required_nodes;
    part->excluded_nodes = request->excluded_nodes;
    part->first_node = request->first_node;
    part->exact = request->exact;
    part->overcommit = request->overcommit;
    part->distribution = request->distribution;
    part->plane_size = request->plane_size;
    part->component = component;
    return part;
}

const StepPart *step_part_of_rank(const Step *step, uint32_t rank)
{
    for (size_t i = 0; step->request && i < step->request->n_parts; i++) {
        const StepPart *part = step->request->parts[i];
        if (rank < part->task_count)
            return part;
        rank -= part->task_count;
    }
    return NULL;
}

uint32_t step_cpus_of_rank(const Step *step, uint32_t rank)
{
    const StepPart *part = step_part_of_rank(step, rank);
    const Chunk *chunk = part ? part->chunk : step->request ? step->request->chunk : NULL;
    return chunk ? GREATER(chunk->cpus_per_task, 1) : 1;
}
