/* site_change.c - whether running jobs would still have what they hold, on another site. */
#include <inttypes.h>
#include <string.h>

#include "core/fleet/retirement.h"
#include "core/jobs/jobs.h"
#include "core/nodes/berths.h"
#include "core/reservations/reserved_jobs.h"

static const char *first_device(const Gpu *gpu)
{
    return gpu->n_device_files > 0 ? gpu->device_files[0] : "";
}

/* A share holds GPUs by position, so one that moved could be given to a second job. */
static bool keeps_gpus(const Share *share, const Hardware *before, const Hardware *after)
{
    for (size_t i = 0; i < share->n_gpus; i++) {
        uint32_t gpu = share->gpus[i];
        if (gpu >= before->n_gpus)
            continue;
        if (gpu >= after->n_gpus || strcmp(before->gpus[gpu]->type, after->gpus[gpu]->type) != 0 ||
            strcmp(first_device(before->gpus[gpu]), first_device(after->gpus[gpu])) != 0)
            return false;
    }
    return true;
}

static enum err_code check_node(const struct core *core, size_t position, const struct site *site,
                                struct err *err)
{
    const struct node *node = &core->nodes[position];
    const struct site_node *before = &core->site->nodes[position];
    size_t after = site_find_node(site, before->name);
    for (guint i = 0; i < node->jobs->len; i++) {
        const struct job *job = node->jobs->pdata[i];
        if (after == SITE_NOT_FOUND)
            return err_set(err, ERR_NODE_STATE,
                           "it has no compute node %s, where job %" PRIu64
                           " is running; drain the node and wait, or set it down",
                           before->name, job->record.id);
        if (before->hardware->n_gpus > 0 &&
            !keeps_gpus(job->record.placement->shares[job_position_on(job, node)], before->hardware,
                        site->nodes[after].hardware))
            return err_set(err, ERR_NODE_STATE,
                           "it changes a GPU of node %s that job %" PRIu64
                           " holds; drain the node and wait, or set it down",
                           before->name, job->record.id);
    }
    return ERR_NONE;
}

enum err_code core_check_site(const struct core *core, const struct site *site, struct err *err)
{
    for (size_t n = 0; n < core->site->node_count; n++)
        TRY(check_node(core, n, site, err));
    TRY(berths_check_site(core, site, err));
    TRY(retirement_check_site(core, site, err));
    return reserved_jobs_check_site(core, site, err);
}
