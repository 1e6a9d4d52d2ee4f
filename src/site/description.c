#include "site/description.h"

#include <glib.h>

#include "base/hostlist.h"
#include "base/prose.h"
#include "model/wire.h"
#include "site/date.h"
#include "site/describer.h"

const char *describer_retirement(const struct describer *describer, size_t node)
{
    const Asset *asset = describer->site->nodes[node].asset;
    if (describer->dates.retires)
        return describer->dates.retires[node];
    return asset ? asset->retires : "";
}

DescribedTotals *describer_totals(const struct describer *describer, const struct bitmap *nodes)
{
    DescribedTotals *totals = wire_new(describer->arena, &described_totals__descriptor);
    BITMAP_FOR_EACH (n, nodes) {
        const struct site_node *node = &describer->site->nodes[n];
        totals->nodes++;
        totals->cores += (uint64_t)node->sockets * node->cores_per_socket;
        totals->cpus += node->cpus;
        totals->gpus += node->hardware->n_gpus;
        totals->memory_mib += node->memory_mib;
    }
    return totals;
}

static void find_transfer_nodes(const struct site *site, struct bitmap *transfer)
{
    for (size_t f = 0; f < site->filesystem_count; f++) {
        AUTO_STRLIST struct strlist names = {0};
        if (hostlist_expand(site->filesystems[f].record->transfer_nodes, &names, &(struct err){0}))
            continue;
        for (size_t i = 0; i < names.count; i++)
            bitmap_set(transfer, site_find_node(site, names.items[i]), true);
    }
    for (size_t n = 0; n < site->node_count; n++)
        if (site->nodes[n].labels && site->nodes[n].labels->services & 1U << SITE_SERVICE_TRANSFER)
            bitmap_set(transfer, n, true);
}

static void sort_nodes(const struct describer *describer)
{
    const struct site *site = describer->site;
    find_transfer_nodes(site, describer->transfer);
    for (size_t p = 0; p < site->partition_count; p++)
        bitmap_add(describer->in_service, site->partitions[p].nodes);
    for (size_t n = 0; n < site->node_count; n++) {
        bool is_offered = bitmap_has(describer->in_service, n);
        bool for_jobs = !site->nodes[n].pool && (is_offered || !bitmap_has(describer->transfer, n));
        const char *retires = describer_retirement(describer, n);
        bool has_retired = *retires && date_wall_s(retires) <= describer->dates.now_wall_s;
        bitmap_set(describer->for_jobs, n, for_jobs);
        bitmap_set(describer->in_service, n, for_jobs && is_offered && !has_retired);
    }
}

static char *list_amounts(struct arena *arena, const DescribedTotals *totals)
{
    char *amounts[] = {
        prose_count(arena, totals->cores, "core"),
        arena_printf(arena, "%s of memory", prose_size(arena, totals->memory_mib)),
        prose_count(arena, totals->gpus, "GPU"),
    };
    return prose_list(arena, amounts, totals->gpus ? 3 : 2);
}

static char *summarise(const struct describer *describer)
{
    const struct site *site = describer->site;
    const Description *out = describer->out;
    struct arena *arena = describer->arena;
    AUTO_BUF struct buf text = {0};
    if (out->in_all->nodes > 0)
        buf_printf(&text, " %s has %s, with %s.", out->title,
                   prose_count(arena, out->in_all->nodes, "compute node"),
                   list_amounts(arena, out->in_all));
    if (out->in_service->nodes == 0 && out->in_all->nodes > 0)
        buf_add_text(&text, " None is in service.");
    else if (out->in_service->nodes < out->in_all->nodes)
        buf_printf(&text, " Of these, %s %s in service, with %s.",
                   prose_count(arena, out->in_service->nodes, "node"),
                   out->in_service->nodes == 1 ? "is" : "are",
                   list_amounts(arena, out->in_service));
    if (site->condo_count > 0)
        buf_printf(&text, " Research groups own %s, in %s.",
                   prose_count(arena, bitmap_count(site->condo_nodes), "node"),
                   prose_count(arena, site->condo_count, "condo"));
    uint64_t berths = 0;
    for (size_t i = 0; i < site->pool_count; i++)
        berths += (uint64_t)site->pools[i].max_allocations * site->pools[i].nodes_each;
    if (berths > 0)
        buf_printf(&text, " %s borrows up to %s from Slurm, as jobs need them.", out->title,
                   prose_count(arena, berths, "node"));
    return arena_strdup(arena, buf_text(&text) + (text.len > 0));
}

static char *or_else(const char *text, const char *other)
{
    return (char *)(text ? text : other);
}

Description *description_make(const struct site *site, struct description_dates dates,
                              struct arena *arena)
{
    g_autofree struct bitmap *transfer = bitmap_new(site->node_count);
    g_autofree struct bitmap *for_jobs = bitmap_new(site->node_count);
    g_autofree struct bitmap *in_service = bitmap_new(site->node_count);
    Description *out = wire_new(arena, &description__descriptor);
    struct describer describer = {site, dates, arena, out, transfer, for_jobs, in_service};
    sort_nodes(&describer);

    out->cluster = (char *)site->cluster;
    out->title = or_else(site->about.title, site->cluster);
    out->description = or_else(site->about.description, "");
    out->organization = or_else(site->about.organization, "");
    out->operating_system = or_else(site->about.operating_system, "");
    out->support = or_else(site->about.support, "");
    out->documentation = or_else(site->about.documentation, "");
    out->in_all = describer_totals(&describer, for_jobs);
    out->in_service = describer_totals(&describer, in_service);
    out->summary = summarise(&describer);
    describe_nodes(&describer);
    describe_storage(&describer);
    describe_partitions(&describer);
    describe_policies(&describer);
    return out;
}
