#include "core/storage/errands.h"

#include <string.h>

#include "core/jobs/blobs.h"
#include "core/jobs/jobs.h"
#include "core/nodes/nodes.h"
#include "core/nodes/orders.h"
#include "core/reservations/reserved_jobs.h"
#include "core/storage/mounts.h"
#include "model/job.h"
#include "model/staging.h"
#include "model/wire.h"

enum {
    TRANSFERS_A_NODE = 2 /* a transfer node takes one for each CPU, if that is more */
};

struct errand_posts {
    struct bitmap *transfer_nodes; /* of any file system */
    struct bitmap *of_filesystem[FILESYSTEMS_MOST];
    GPtrArray *running;
};

struct errand_posts *errand_posts_new(const struct site *site)
{
    struct errand_posts *errands = xcalloc(1, sizeof *errands);
    errands->transfer_nodes = bitmap_new(site->node_count);
    errands->running = g_ptr_array_new();
    for (size_t i = 0; i < site->filesystem_count; i++) {
        const char *names = site->filesystems[i].record->transfer_nodes;
        errands->of_filesystem[i] = bitmap_new(site->node_count);
        struct err err; /* the site was checked when it was read */
        if (*names && !demand_find_nodes(site, names, errands->of_filesystem[i], &err))
            bitmap_add(errands->transfer_nodes, errands->of_filesystem[i]);
    }
    return errands;
}

void errand_posts_free(struct errand_posts *errands)
{
    for (size_t i = 0; i < FILESYSTEMS_MOST; i++)
        free(errands->of_filesystem[i]);
    free(errands->transfer_nodes);
    g_ptr_array_free(errands->running, true);
    free(errands);
}

static void narrow_unless_empty(struct bitmap *nodes, const struct bitmap *wanted)
{
    if (bitmap_overlaps(nodes, wanted))
        bitmap_keep(nodes, wanted);
}

struct bitmap *errands_nodes_for(const struct core *core, filesystem_set needs)
{
    const struct site *site = core->site;
    struct bitmap *nodes = bitmap_new(site->node_count);
    AUTO_FREE struct bitmap *their_own = bitmap_new(site->node_count);
    for (size_t n = 0; n < site->node_count; n++)
        bitmap_set(nodes, n, true);
    for (size_t i = 0; i < site->filesystem_count; i++) {
        if (!(needs & FILESYSTEM_BIT(i)))
            continue;
        bitmap_keep(nodes, site->filesystems[i].nodes);
        bitmap_add(their_own, core->errands->of_filesystem[i]);
    }
    narrow_unless_empty(nodes, their_own);
    narrow_unless_empty(nodes, core->errands->transfer_nodes);
    return nodes;
}

static bool has_room(const struct core *core, size_t node)
{
    uint32_t cpus =
        bitmap_has(core->errands->transfer_nodes, node) ? core->site->nodes[node].cpus : 0;
    return core->nodes[node].transfers < GREATER(cpus, TRANSFERS_A_NODE);
}

/* The site's nodes come before its owners', and then those with less to do. */
static uint64_t burden_of(const struct core *core, size_t node)
{
    return (uint64_t)(core->site->nodes[node].condo != NULL) << 32 | core->nodes[node].jobs->len;
}

size_t errands_pick_node(const struct core *core, filesystem_set needs, bool is_transfer)
{
    AUTO_FREE struct bitmap *nodes = errands_nodes_for(core, needs);
    bitmap_keep(nodes, queue_usable_nodes(core->queue));
    size_t best = SITE_NOT_FOUND;
    BITMAP_FOR_EACH (node, nodes)
        if ((best == SITE_NOT_FOUND || burden_of(core, node) < burden_of(core, best)) &&
            (!is_transfer || has_room(core, node)) && mounts_are_there(core, needs, node) &&
            !reserved_node_is_closed(core, node))
            best = node;
    return best;
}

static JobRequest *make_request(const struct core *core, const struct errand_order *order,
                                struct arena *arena)
{
    JobRequest *request = wire_new(arena, &job_request__descriptor);
    request->name = (char *)order->name;
    request->errand = order->errand;
    request->time_limit_s = TIME_UNLIMITED;
    request->batch = wire_new(arena, &batch__descriptor);
    request->batch->work_folder = "/";
    request->batch->output = "/dev/null";
    request->batch->umask = order->umask;
    request->batch->fresh_environment = true;
    Resources *resources = request->resources = wire_new(arena, &resources__descriptor);
    ARENA_PUSH(arena, resources->chunks, resources->n_chunks, wire_new(arena, &chunk__descriptor));
    for (size_t i = 0; i < core->site->filesystem_count; i++)
        if (order->needs & FILESYSTEM_BIT(i))
            ARENA_PUSH(arena, resources->used_filesystems, resources->n_used_filesystems,
                       core->site->filesystems[i].record->name);
    return request;
}

struct job *errands_start(struct core *core, const struct errand_order *order)
{
    AUTO_ARENA struct arena arena = {0};
    Share share = SHARE__INIT;
    share.node = (char *)core->site->nodes[order->node].name;
    share.tasks = 1;
    Placement placement = PLACEMENT__INIT;
    placement.partition = "drover";
    placement.shares = &(Share *){&share};
    placement.n_shares = 1;
    Payload payload = PAYLOAD__INIT;
    payload.arguments =
        (ProtobufCBinaryData){order->arguments->len, (uint8_t *)order->arguments->data};

    Job record = JOB__INIT;
    record.id = core->next_job_id++;
    record.state = JOB_STATE__RUNNING;
    record.owner = (Owner *)order->owner;
    record.request = make_request(core, order, &arena);
    record.placement = &placement;
    record.submit_ms = record.eligible_ms = record.start_ms = core->now_ms;
    record.payload_hashes = blobs_put(core->blobs, &payload, &core->changes, &arena);
    struct job *job = job_add(core, &record, NULL);
    job_index(core, job);
    orders_launch(core, job, 0);
    core_log(core, LOG_LEVEL_INFO, record.id, "%s started on %s", order->name, share.node);
    return job;
}

void errands_book(struct core *core, struct job *job, bool holding)
{
    struct node *node = job_node(core, job, 0);
    if (holding)
        g_ptr_array_add(core->errands->running, job);
    else
        g_ptr_array_remove_fast(core->errands->running, job);
    if (!node)
        return;
    if (holding)
        g_ptr_array_add(node->jobs, job);
    else
        node_remove_job(core, node, job);
    if (job_is_transfer(&job->record))
        node->transfers += holding ? 1 : -1;
}

const GPtrArray *errands_running(const struct core *core)
{
    return core->errands->running;
}

char *errands_failure(const Job *record, struct arena *arena)
{
    if (*record->explanation)
        return node_tame_text(record->explanation, arena);
    if (record->state == JOB_STATE__CANCELLED)
        return "it was cancelled";
    if (record->state != JOB_STATE__FAILED || !record->outcome)
        return "it was interrupted";
    if (record->outcome->signal)
        return arena_printf(arena, "it was killed by signal %u", record->outcome->signal);
    return arena_printf(arena, "it exited with status %u", record->outcome->exit_status);
}
