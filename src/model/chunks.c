#include "model/chunks.h"

#include "model/gpus.h"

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
