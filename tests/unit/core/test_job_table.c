#include <glib.h>
#include <stdbool.h>

#include "core/jobs/job_table.h"
#include "unit.h"

enum {
    IDS = 3000
};

static char stand_ins[IDS];

static struct job *job_of(uint64_t id)
{
    return (struct job *)&stand_ins[id];
}

static struct job *nearest(const bool *has, uint64_t id, int step)
{
    for (id += step; id > 0 && id < IDS; id += step)
        if (has[id])
            return job_of(id);
    return NULL;
}

/* It fills and empties by turns, so that blocks split, shrink and go. */
TEST(it_agrees_with_a_plain_array_and_cursors_outlast_changes)
{
    g_autoptr(GRand) dice = g_rand_new_with_seed(1);
    struct job_table table = {0};
    struct job_cursor up = {&table};
    struct job_cursor down = {&table, IDS};
    bool has[IDS] = {0};
    size_t count = 0;
    for (int turn = 0; turn < 30 * IDS; turn++) {
        uint64_t id = turn < IDS / 2 ? turn + 1 : g_rand_int_range(dice, 1, IDS);
        bool wanted = turn / (7 * IDS) % 2 == 0;
        if (wanted && !has[id])
            job_table_add(&table, id, job_of(id));
        else if (!wanted && has[id])
            job_table_remove(&table, id);
        count += wanted - has[id];
        has[id] = wanted;
        assert_int_equal(table.count, count);
        id = g_rand_int_range(dice, 1, IDS);
        assert_ptr_equal(job_table_find(&table, id), has[id] ? job_of(id) : NULL);

        struct job *next = nearest(has, up.passed_id, 1);
        assert_ptr_equal(job_cursor_next(&up), next);
        up.passed_id = next ? up.passed_id : 0;
        next = nearest(has, down.passed_id, -1);
        assert_ptr_equal(job_cursor_previous(&down), next);
        down.passed_id = next ? down.passed_id : IDS;
    }
    job_table_clear(&table);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_agrees_with_a_plain_array_and_cursors_outlast_changes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
