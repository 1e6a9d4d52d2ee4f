#include "tree/layout.h"

#include "base/macros.h"

static uint32_t fan_out(const Plan *plan)
{
    return plan->fan_out ? LESSER(plan->fan_out, LAYOUT_FAN_OUT) : LAYOUT_FAN_OUT;
}

struct children layout_children(const Step *step, const Plan *plan, uint32_t node)
{
    size_t first = LESSER((size_t)node * fan_out(plan) + 1, step->n_shares);
    return (struct children){(uint32_t)first,
                             (uint32_t)LESSER(step->n_shares - first, fan_out(plan))};
}

static uint32_t node_of(const Step *step, uint32_t rank)
{
    for (uint32_t node = 0; node < step->n_shares; node++)
        for (size_t i = 0; i < step->shares[node]->n_ranks; i++)
            if (step->shares[node]->ranks[i] == rank)
                return node;
    return 0;
}

bool layout_leads_to(const Step *step, const Plan *plan, uint32_t node, uint32_t rank)
{
    uint32_t at = node_of(step, rank);
    while (at > node)
        at = (at - 1) / fan_out(plan);
    return at == node;
}

uint32_t layout_task_count(const Step *step)
{
    size_t count = 0;
    for (size_t node = 0; node < step->n_shares; node++)
        count += step->shares[node]->n_ranks;
    return (uint32_t)count;
}
