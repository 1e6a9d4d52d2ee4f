#include "sched/steps/allotment.h"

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
    for (size_t i = 0; allotment && i < allotment->count; i++)
        free(allotment->parts[i].cpus);
    free(allotment);
}

void allotment_book(struct allotment *allotment, const Placement *placement, const Step *step,
                    const StepShare *share, bool holding)
{
    if (step->request->overlap)
        return;
    struct allotment_part *part = &allotment->parts[share->position];
    if (!part->cpus)
        part->cpus = bitmap_new(placement->shares[share->position]->cpus);
    for (size_t i = 0; i < share->n_cpus; i++)
        bitmap_set(part->cpus, share->cpus[i], holding);
    part->cpu_count = (uint32_t)bitmap_count(part->cpus);
    part->memory_mib += holding ? share->memory_mib : -share->memory_mib;
    gpu_set gpus = step->owns_gpus ? gpu_set_of(share->gpus, share->n_gpus) : 0;
    part->gpus = holding ? part->gpus | gpus : part->gpus & ~gpus;
}
