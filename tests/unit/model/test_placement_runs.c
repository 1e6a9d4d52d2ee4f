#include "model/placement_runs.h"

#include "model/wire.h"
#include "unit.h"

static void add_node(Placement *placement, char *name, uint32_t cpus, struct arena *arena)
{
    Share *share = wire_new(arena, &share__descriptor);
    share->node = name;
    share->cpus = cpus;
    Piece *piece = wire_new(arena, &piece__descriptor);
    piece->share = (uint32_t)placement->n_shares;
    piece->cpus = cpus;
    ARENA_PUSH(arena, placement->shares, placement->n_shares, share);
    ARENA_PUSH(arena, placement->pieces, placement->n_pieces, piece);
}

static void assert_unfolds_to(const Placement *folded, const Placement *expected)
{
    AUTO_ARENA struct arena arena = {0};
    Placement *whole = NULL;
    assert_succeeds(placement_unfold(folded, &arena, &whole, &err));
    assert_int_equal(wire_compare(whole, expected), 0);
}

TEST(ten_thousand_like_nodes_take_a_few_bytes)
{
    AUTO_ARENA struct arena arena = {0};
    Placement whole = PLACEMENT__INIT;
    for (int n = 1; n <= 10000; n++)
        add_node(&whole, arena_printf(&arena, "n%d", n), n == 1 ? 65 : 64, &arena);
    const Placement *folded = placement_fold(&whole, &arena);
    assert_true(placement__get_packed_size(folded) < 100);
    assert_unfolds_to(folded, &whole);
}

TEST(any_names_in_any_order_come_back)
{
    static const char *const stems[] = {"n", "n0", "n00", "r1c", "r01c", "", "a-b.", "9999999999"};
    static const char *const ends[] = {"", "", "-ib", ".hpc1.org"};
    uint32_t dice = 1;
    for (int round = 0; round < 300; round++) {
        AUTO_ARENA struct arena arena = {0};
        Placement whole = PLACEMENT__INIT;
        for (int run = 0; run < 6; run++) {
            dice = dice * 1664525 + 1013904223;
            const char *stem = stems[(dice >> 8) % COUNT_OF(stems)];
            const char *end = ends[(dice >> 12) % COUNT_OF(ends)];
            for (uint32_t n = (dice >> 16) % 12; n < (dice >> 24) % 14; n++)
                add_node(&whole, arena_printf(&arena, "%s%u%s", stem, n, end), dice >> 31, &arena);
        }
        assert_unfolds_to(placement_fold(&whole, &arena), &whole);
        assert_unfolds_to(&whole, &whole);
    }
}

TEST(a_piece_that_runs_past_the_last_node_is_refused)
{
    AUTO_ARENA struct arena arena = {0};
    Placement folded = PLACEMENT__INIT;
    add_node(&folded, "n[1-3]", 1, &arena);
    folded.pieces[0]->repeats = 3;
    Placement *whole = NULL;
    struct err err;
    assert_int_equal(placement_unfold(&folded, &arena, &whole, &err), ERR_INVALID);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ten_thousand_like_nodes_take_a_few_bytes),
        cmocka_unit_test(any_names_in_any_order_come_back),
        cmocka_unit_test(a_piece_that_runs_past_the_last_node_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
