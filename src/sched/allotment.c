#include "sched/allotment.h"

#include "base/alloc.h"

struct allotment *allotment_new(const Placement *placement)
{
    struct allotment *allotment =
        xcalloc(1, sizeof *allotment + placement->n_shares * sizeof *allotment->parts);
    allotment->count = placement->n_shares;
    return allotment;
}

void allotment_free(struct allotment *allotment)
{
    for (size_t i = 0; allotment && i < allotment->count; i++) {
        free(allotment->parts[i].cpus);
        free(allotment->parts[i].gpus);
    }
    free(allotment);
}

/* Its GPUs are in the same order as the job's. */
static void book_gpus(struct bitmap *taken, const Share *held, const StepShare *share, bool holding)
{
    for (size_t i = 0, next = 0; i < held->n_gpus && next < share->n_gpus; i++) {
        if (held->gpus[i] == share->gpus[next]) {
            bitmap_set(taken, i, holding);
            next++;
        }
    }
}

void allotment_book(struct allotment *allotment, const Placement *placement, const Step *step,
                    const StepShare *share, bool holding)
{
    if (step->request->overlap)
        return;
    struct allotment_part *part = &allotment->parts[share->position];
    const Share *held = placement->shares[share->position];
    if (!part->cpus) {
        part->cpus = bitmap_new(held->cpus);
        part->gpus = bitmap_new(held->n_gpus);
    }
    for (size_t i = 0; i < share->n_cpus; i++)
        bitmap_set(part->cpus, share->cpus[i], holding);
    part->cpu_count = (uint32_t)bitmap_count(part->cpus);
    part->memory_mib += holding ? share->memory_mib : -share->memory_mib;
    if (step->owns_gpus)
        book_gpus(part->gpus, held, share, holding);
}
