#include "model/chunks.h"

#include "base/macros.h"
#include "model/gpus.h"
#include "model/job.h"

static Chunk shape_of(const Resources *resources, size_t position)
{
    Chunk chunk = *resources->chunks[position];
    if (chunk.copies) {
        chunk.min_nodes = chunk.max_nodes = 1;
        chunk.tasks = 0;
    } else if (resources->parallel) {
        chunk.min_nodes = chunk.max_nodes = chunk.tasks_per_node = 0;
        chunk.tasks = (uint32_t)parallel_least_slots(resources->parallel, 1);
    } else if (resources->arrangement == ARRANGEMENT__ARRANGE_PACKED && chunk.min_nodes <= 1) {
        chunk.min_nodes = chunk.max_nodes = 1;
    }
    return chunk;
}

static bool has_no_memory(const Chunk *chunk)
{
    return chunk->memory_basis == MEMORY_BASIS__MEMORY_BASIS_DEFAULT;
}

static uint64_t divide_up(uint64_t dividend, uint64_t divisor)
{
    return dividend / divisor + (dividend % divisor != 0);
}

static void share_memory(const Resources *resources, Chunk *chunk)
{
    uint64_t left_mib = LESSER(resources->total_memory_mib, INT32_MAX);
    uint64_t all_cpus = 0;
    for (size_t i = 0; i < resources->n_chunks; i++) {
        Chunk other = shape_of(resources, i);
        struct job_size size = job_chunk_size(&other);
        uint64_t copies = GREATER(other.copies, 1);
        all_cpus += has_no_memory(&other) ? size.cpus * copies : 0;
        left_mib -= LESSER(left_mib, size.memory_mib * copies);
    }
    struct job_size size = job_chunk_size(chunk);
    bool by_node = chunk->max_nodes == 1 || (!chunk->tasks && chunk->max_nodes == size.nodes);
    uint64_t cpus = by_node ? LESSER(size.cpus / GREATER(size.nodes, 1), LIMIT_COUNT) : 1;
    chunk->memory_basis = by_node ? MEMORY_BASIS__PER_NODE : MEMORY_BASIS__PER_CPU;
    chunk->memory_mib = GREATER(divide_up(left_mib * cpus, GREATER(all_cpus, 1)), 1);
}

Chunk resources_chunk(const Resources *resources, size_t position)
{
    Chunk chunk = shape_of(resources, position);
    if (resources->total_memory_mib && has_no_memory(&chunk))
        share_memory(resources, &chunk);
    return chunk;
}

static int64_t top_of(const SlotRange *range)
{
    return range->most ? range->most : LIMIT_COUNT;
}

int64_t parallel_least_slots(const Parallel *parallel, int64_t step)
{
    int64_t least = 0;
    for (size_t i = 0; i < parallel->n_slots; i++) {
        int64_t slots = (GREATER(parallel->slots[i]->least, 1) + step - 1) / step * step;
        if (slots <= top_of(parallel->slots[i]) && (!least || slots < least))
            least = slots;
    }
    return least;
}

int64_t parallel_most_slots(const Parallel *parallel, int64_t step, int64_t bound)
{
    int64_t most = 0;
    for (size_t i = 0; i < parallel->n_slots; i++) {
        int64_t slots = LESSER(top_of(parallel->slots[i]), bound) / step * step;
        if (slots >= parallel->slots[i]->least)
            most = GREATER(most, slots);
    }
    return most;
}

uint64_t licence_total(const Licence *licence, uint64_t tasks)
{
    return licence->count * (licence->for_each_task ? tasks : 1);
}

size_t placement_piece_count(const Placement *placement)
{
    return placement->n_pieces ? placement->n_pieces : placement->n_shares;
}

Piece placement_piece(const Placement *placement, size_t position)
{
    if (placement->n_pieces)
        return *placement->pieces[position];
    const Share *share = placement->shares[position];
    Piece piece = PIECE__INIT;
    piece.share = (uint32_t)position;
    piece.copies = 1;
    piece.tasks = share->tasks;
    piece.cpus = share->cpus;
    piece.memory_mib = share->memory_mib;
    piece.gpus = gpu_set_of(share->gpus, share->n_gpus);
    return piece;
}
