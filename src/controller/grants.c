#include "controller/grants.h"

#include "model/job.h"

static StepShare *with_address(const StepShare *share, const struct site *site, struct arena *arena)
{
    StepShare *copy = arena_copy(arena, share, sizeof *share);
    const struct site_node *node = site_find_host(site, share->node);
    if (!*copy->address)
        copy->address = node ? (char *)node->address : share->node;
    return copy;
}

Grant *grants_issue(const struct grant_key *key, const struct site *site, const char *asking_node,
                    const StepGranted *granted, struct arena *arena)
{
    Step step = *granted->step;
    step.shares = arena_alloc(arena, step.n_shares * sizeof(StepShare *));
    for (size_t i = 0; i < step.n_shares; i++)
        step.shares[i] = with_address(granted->step->shares[i], site, arena);

    AUTO_BUF struct buf diallers = {0};
    placement_format_nodes(&diallers, granted->job->placement);
    if (asking_node)
        buf_printf(&diallers, ",%s", asking_node);
    step.diallers = (char *)buf_text(&diallers);
    return grant_sign(key, &step, arena);
}
