#include "model/placement_runs.h"

#include "base/alloc.h"
#include "base/hostlist.h"
#include "model/wire.h"

static bool shares_are_alike(const Share *first, Share other)
{
    other.node = first->node;
    return wire_compare(first, &other) == 0;
}

static void fold_shares(const Placement *whole, Placement *folded, struct arena *arena)
{
    AUTO_FREE char **names = xcalloc(whole->n_shares, sizeof *names);
    for (size_t next = 0; next < whole->n_shares;) {
        Share *run = arena_copy(arena, whole->shares[next], sizeof *run);
        size_t count = 0;
        for (; next < whole->n_shares && shares_are_alike(run, *whole->shares[next]); next++)
            names[count++] = whole->shares[next]->node;
        run->node = hostlist_text(arena, names, count);
        ARENA_PUSH(arena, folded->shares, folded->n_shares, run);
    }
}

static bool continues(Piece run, const Piece *piece)
{
    run.share += run.repeats + 1;
    run.repeats = 0;
    return wire_compare(&run, piece) == 0;
}

static void fold_pieces(const Placement *whole, Placement *folded, struct arena *arena)
{
    for (size_t next = 0; next < whole->n_pieces;) {
        Piece *run = arena_copy(arena, whole->pieces[next++], sizeof *run);
        for (; next < whole->n_pieces && continues(*run, whole->pieces[next]); next++)
            run->repeats++;
        ARENA_PUSH(arena, folded->pieces, folded->n_pieces, run);
    }
}

static Placement *copy_bare(const Placement *placement, struct arena *arena)
{
    Placement *bare = arena_copy(arena, placement, sizeof *bare);
    bare->n_shares = bare->n_pieces = 0;
    return bare;
}

Placement *placement_fold(const Placement *whole, struct arena *arena)
{
    Placement *folded = copy_bare(whole, arena);
    fold_shares(whole, folded, arena);
    fold_pieces(whole, folded, arena);
    return folded;
}

static enum err_code unfold_share(const Share *run, Placement *whole, struct arena *arena,
                                  struct err *err)
{
    AUTO_STRLIST struct strlist names = {0};
    TRY(hostlist_expand(run->node, &names, err));
    for (size_t i = 0; i < names.count; i++) {
        Share *share = arena_copy(arena, run, sizeof *share);
        share->node = arena_strdup(arena, names.items[i]);
        ARENA_PUSH(arena, whole->shares, whole->n_shares, share);
    }
    return ERR_NONE;
}

static enum err_code unfold_piece(const Piece *run, Placement *whole, struct arena *arena,
                                  struct err *err)
{
    if ((uint64_t)run->share + run->repeats >= whole->n_shares)
        return err_set(err, ERR_INVALID, "a chunk of the job is placed on none of its nodes");
    for (uint32_t i = 0; i <= run->repeats; i++) {
        Piece *piece = arena_copy(arena, run, sizeof *piece);
        piece->share += i;
        piece->repeats = 0;
        ARENA_PUSH(arena, whole->pieces, whole->n_pieces, piece);
    }
    return ERR_NONE;
}

enum err_code placement_unfold(const Placement *folded, struct arena *arena, Placement **whole,
                               struct err *err)
{
    Placement *made = copy_bare(folded, arena);
    for (size_t i = 0; i < folded->n_shares; i++)
        TRY(unfold_share(folded->shares[i], made, arena, err));
    for (size_t i = 0; i < folded->n_pieces; i++)
        TRY(unfold_piece(folded->pieces[i], made, arena, err));
    *whole = made;
    return ERR_NONE;
}
