/* asset_list.c - the part of assets.h that says how things stand. */
#include <string.h>

#include "core/fleet/assets.h"
#include "core/fleet/warranty.h"
#include "model/wire.h"
#include "site/date.h"

static Asset *whole_in(const struct core *core, const char *node, const char *component,
                       struct arena *arena)
{
    const AssetRecord *record = assets_find(core, node, component);
    Asset whole = assets_whole(core, record ? record : assets_draft(core, node, component, arena));
    return arena_copy(arena, &whole, sizeof whole);
}

AssetInfo *assets_describe(const struct core *core, const char *node, const char *component,
                           struct arena *arena)
{
    const struct site_node *host = site_find_host(core->site, node);
    AssetInfo *info = wire_new(arena, &asset_info__descriptor);
    info->asset = whole_in(core, node, component, arena);
    const Asset *whole_node = *component ? whole_in(core, node, "", arena) : info->asset;
    info->in_site = host != NULL;
    info->condo = host && host->condo ? (char *)host->condo->name : "";
    info->short_warranty = warranty_is_short(core->site, info->asset);
    const char *own_until = asset_covered_until(info->asset);
    info->covered_until = (char *)(*own_until ? own_until : asset_covered_until(whole_node));
    if (*whole_node->retires && assets_instant_ms(core, whole_node->retires) <= core->now_ms)
        info->cover = COVER__COVER_RETIRED;
    else if (*info->covered_until)
        info->cover = warranty_over_ms(core, info->covered_until) > core->now_ms
                          ? COVER__COVER_WARRANTY
                          : COVER__COVER_BEST_EFFORT;
    return info;
}

struct gathering {
    const struct core *core;
    GHashTable *wanted; /* NULL for all */
    struct arena *arena;
    GTree *infos;
};

static void gather(const struct gathering *gathering, const char *node, const char *component)
{
    if (gathering->wanted && !g_hash_table_contains(gathering->wanted, node))
        return;
    AssetInfo *info = assets_describe(gathering->core, node, component, gathering->arena);
    g_tree_replace(gathering->infos, info->asset, info);
}

static void count_fault(GTree *infos, const Fault *fault)
{
    Asset key = ASSET__INIT;
    key.node = fault->node;
    AssetInfo *node = g_tree_lookup(infos, &key);
    key.component = fault->component;
    AssetInfo *part = g_tree_lookup(infos, &key);
    if (node)
        node->open_faults++;
    if (part && part != node)
        part->open_faults++;
}

enum err_code assets_list(const struct core *core, const ListInventory *query, struct arena *arena,
                          Inventory *inventory, struct err *err)
{
    const struct site *site = core->site;
    g_autoptr(GHashTable) wanted = NULL;
    TRY(assets_choose_nodes(core, query->nodes, &wanted, err));
    g_autoptr(GTree) infos = assets_tree_new(NULL);
    const struct gathering gathering = {core, wanted, arena, infos};
    for (size_t i = 0; i < site->node_count; i++)
        gather(&gathering, site->nodes[i].name, "");
    for (size_t i = 0; i < site->login_count; i++)
        gather(&gathering, site->logins[i].name, "");
    GTreeNode *each = g_tree_node_first(core->assets->records);
    for (; each; each = g_tree_node_next(each)) {
        const Asset *asset = g_tree_node_key(each);
        if (*asset->component || !site_find_host(site, asset->node))
            gather(&gathering, asset->node, asset->component);
    }
    for (each = g_tree_node_first(core->assets->faults); each; each = g_tree_node_next(each))
        if (!((const Fault *)g_tree_node_value(each))->closed_ms)
            count_fault(infos, g_tree_node_value(each));
    for (each = g_tree_node_first(infos); each; each = g_tree_node_next(each))
        ARENA_PUSH(arena, inventory->assets, inventory->n_assets, g_tree_node_value(each));
    inventory->min_warranty_months = site->inventory.min_warranty_months;
    inventory->now =
        arena_strdup(arena, date_format(zone_wall_s(core->assets->zone, core->now_ms)).text);
    return ERR_NONE;
}
