/* A total of tasks and a total of GPUs on a limited number of nodes make a knapsack: no one order
 * of the nodes is right. It is solved by a table of the most tasks for each count of nodes and
 * lots.
 */
#include "base/alloc.h"
#include "sched/place/pick.h"

enum {
    MOST_CELLS = 1 << 22,
    MOST_LOTS = sizeof(gpu_set) * 8, /* of one node */
};

static void swap(struct candidate_list list, size_t a, size_t b)
{
    const struct candidate *kept = list.items[a];
    list.items[a] = list.items[b];
    list.items[b] = kept;
}

/* Of those with equal lots, only the `slots` with the most tasks matter. Puts them first. */
static size_t shortlist(struct candidate_list list, int64_t slots, struct load *largest)
{
    int64_t seen[MOST_LOTS + 1] = {0};
    size_t count = 0;
    for (size_t i = 0; i < list.count; i++) {
        struct load capacity = list.items[i]->capacity;
        largest->tasks = GREATER(largest->tasks, capacity.tasks);
        largest->lots = GREATER(largest->lots, capacity.lots);
        if (seen[capacity.lots]++ < slots)
            swap(list, count++, i);
    }
    return count;
}

/* The cell from which a node leads to `cell`: one node fewer, and less its lots. */
static size_t cell_before(size_t cell, size_t width, const struct candidate *candidate)
{
    return cell - width - LESSER(cell % width, (size_t)candidate->capacity.lots);
}

bool pick_mix(struct candidate_list list, int64_t slots, struct load need)
{
    struct load largest = {0};
    size_t count = shortlist(list, slots, &largest);
    if (largest.tasks * slots < need.tasks || largest.lots * slots < need.lots)
        return false;
    size_t width = (size_t)GREATER(need.lots, 0) + 1;
    size_t cells = ((size_t)slots + 1) * width;
    if (cells * count > MOST_CELLS)
        return false;

    AUTO_FREE int64_t *most = xcalloc(cells, sizeof *most);
    AUTO_FREE bool *taken = xcalloc(count, cells * sizeof *taken);
    for (size_t cell = 1; cell < cells; cell++)
        most[cell] = -1;
    for (size_t i = count; i-- > 0;) {
        for (size_t cell = cells - 1; cell >= width; cell--) {
            int64_t before = most[cell_before(cell, width, list.items[i])];
            int64_t with = before + list.items[i]->capacity.tasks;
            if (before >= 0 && with > most[cell]) {
                most[cell] = with;
                taken[i * cells + cell] = true;
            }
        }
    }
    size_t cell = cells - 1;
    if (most[cell] < GREATER(need.tasks, 0))
        return false;
    for (size_t i = 0, front = 0; i < count; i++) {
        if (taken[i * cells + cell]) {
            cell = cell_before(cell, width, list.items[i]);
            swap(list, front++, i);
        }
    }
    return true;
}
