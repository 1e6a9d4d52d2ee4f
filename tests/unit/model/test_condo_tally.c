#include "model/condo_tally.h"
#include "model/wire.h"
#include "unit.h"

static const int64_t bounds_ms[] = {100000, 200000, 300000};

static void add_share(Job *job, const char *condo, bool as_guest, uint32_t cpus, size_t gpus,
                      struct arena *arena)
{
    Share *share = wire_new(arena, &share__descriptor);
    share->condo = (char *)condo;
    share->as_guest = as_guest;
    share->cpus = cpus;
    share->n_gpus = gpus;
    ARENA_PUSH(arena, job->placement->shares, job->placement->n_shares, share);
}

static Job *attempt(const char *home, int64_t start_s, int64_t end_s, struct arena *arena)
{
    Job *job = wire_new(arena, &job__descriptor);
    job->placement = wire_new(arena, &placement__descriptor);
    job->placement->home_condo = (char *)home;
    job->submit_ms = job->eligible_ms = 50000;
    job->start_ms = start_s * 1000;
    job->end_ms = end_s * 1000;
    return job;
}

static void time_is_split_between_periods_and_between_nodes(UNUSED void **state)
{
    struct condo_tally tally = {bounds_ms, 2, 230000};
    AUTO_ARENA struct arena arena = {0};
    Job *running = attempt("a", 90, 0, &arena);
    add_share(running, "a", false, 2, 0, &arena);
    add_share(running, "b", true, 3, 1, &arena);
    add_share(running, "", false, 5, 0, &arena);
    condo_tally_add(&tally, running);
    const struct condo_sum *own = condo_tally_find(&tally, "a");
    assert_int_equal(own[0].flows[CONDO_USED].cpu_s, 200);
    assert_int_equal(own[1].flows[CONDO_USED].cpu_s, 60);
    assert_int_equal(own[0].flows[CONDO_BORROWED].cpu_s, 300);
    assert_int_equal(own[0].flows[CONDO_COMMON].cpu_s, 500);
    assert_int_equal(own[0].away.starts + own[1].away.starts, 0);
    assert_int_equal(condo_tally_find(&tally, "b")[1].flows[CONDO_LENT].gpu_s, 30);
    assert_int_equal(condo_tally_find(&tally, CONDO_TALLY_NONE)[0].flows[CONDO_LENT].cpu_s, 500);
    assert_null(condo_tally_find(&tally, "c"));
    condo_tally_clear(&tally);
}

static void a_loss_counts_once_and_the_next_wait_starts_with_it(UNUSED void **state)
{
    struct condo_tally tally = {bounds_ms, 2, 300000};
    AUTO_ARENA struct arena arena = {0};
    Job *first = attempt("a", 150, 210, &arena);
    add_share(first, "b", true, 4, 2, &arena);
    first->preemption = wire_new(&arena, &preemption__descriptor);
    first->preemption->condo = "b";
    first->preemption->carried_out = true;
    first->preemption->lost_ms = 60000;
    Job *second = attempt("a", 217, 280, &arena);
    add_share(second, "a", false, 4, 2, &arena);
    second->last_preemption = first->preemption;
    second->returned_ms = first->end_ms;
    condo_tally_add(&tally, second);
    condo_tally_add(&tally, first);
    const struct condo_sum *host = condo_tally_find(&tally, "b");
    const struct condo_sum *own = condo_tally_find(&tally, "a");
    assert_int_equal(host[0].guests_evicted, 0);
    assert_int_equal(host[1].guests_evicted, 1);
    assert_int_equal(host[1].flows[CONDO_GUESTS_LOST].cpu_s, 240);
    assert_int_equal(own[1].flows[CONDO_OWN_LOST].gpu_s, 120);
    assert_int_equal(own[0].away.sum_s, 100);
    assert_int_equal(own[1].at_home.longest_s, 7);
    condo_tally_clear(&tally);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(time_is_split_between_periods_and_between_nodes),
        cmocka_unit_test(a_loss_counts_once_and_the_next_wait_starts_with_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
