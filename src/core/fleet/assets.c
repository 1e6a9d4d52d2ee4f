#include "core/fleet/assets.h"

#include <string.h>

#include "base/compare.h"
#include "base/hostlist.h"
#include "base/time_units.h"
#include "core/fleet/retirement.h"
#include "core/fleet/warranty.h"
#include "core/reservations/reservations.h"
#include "model/wire.h"
#include "site/date.h"

static int compare_names(const char *a, const char *b)
{
    int order = hostlist_compare(a, b);
    return order ? order : strcmp(a, b);
}

static int compare_assets(const void *left, const void *right, UNUSED void *context)
{
    const Asset *a = left;
    const Asset *b = right;
    int order = compare_names(a->node, b->node);
    if (order || !*a->component || !*b->component)
        return order ? order : strcmp(a->component, b->component);
    return compare_names(a->component, b->component);
}

static int compare_ids(const void *left, const void *right, UNUSED void *context)
{
    return compare_uint64(left, right);
}

GTree *assets_tree_new(GDestroyNotify free_value)
{
    return g_tree_new_full(compare_assets, NULL, NULL, free_value);
}

void assets_init(struct core *core)
{
    core->assets = xmalloc(sizeof *core->assets);
    *core->assets = (struct assets){
        assets_tree_new(free), g_tree_new_full(compare_ids, NULL, NULL, free), .changed = true};
    core->assets->zone = reservations_site_zone(core, NULL);
}

void assets_free(struct core *core)
{
    g_tree_destroy(core->assets->records);
    g_tree_destroy(core->assets->faults);
    g_time_zone_unref(core->assets->zone);
    free(core->assets->retires_ms);
    free(core->assets);
}

static void keep(struct assets *assets, const AssetRecord *record)
{
    AssetRecord *kept = wire_clone(record);
    g_tree_replace(assets->records, kept->asset, kept);
}

enum err_code assets_load(struct core *core, struct bytes body, struct err *err)
{
    AUTO_ARENA struct arena arena = {0};
    AssetRecord *stored = wire_unpack(&arena, &asset_record__descriptor, body.data, body.length);
    if (!stored || !stored->asset)
        return err_set(err, ERR_DAMAGED, "a record of the inventory is malformed");
    keep(core->assets, stored);
    return ERR_NONE;
}

size_t assets_record_count(const struct core *core)
{
    return (size_t)g_tree_nnodes(core->assets->records) +
           (size_t)g_tree_nnodes(core->assets->faults);
}

static Asset key_for(const char *node, const char *component)
{
    Asset key = ASSET__INIT;
    key.node = (char *)node;
    key.component = (char *)component;
    return key;
}

const AssetRecord *assets_find(const struct core *core, const char *node, const char *component)
{
    Asset key = key_for(node, component);
    return g_tree_lookup(core->assets->records, &key);
}

AssetRecord *assets_draft(const struct core *core, const char *node, const char *component,
                          struct arena *arena)
{
    AssetRecord *draft = wire_copy(arena, assets_find(core, node, component));
    if (draft)
        return draft;
    Asset key = key_for(node, component);
    draft = wire_new(arena, &asset_record__descriptor);
    draft->asset = wire_copy(arena, &key);
    return draft;
}

void assets_put(struct core *core, const AssetRecord *record)
{
    AUTO_FREE char *name = xasprintf("%s\t%s", record->asset->node, record->asset->component);
    changes_put_message(&core->changes, RECORD_ASSET, (struct bytes){name, strlen(name)}, record);
    keep(core->assets, record);
}

void assets_drop(struct core *core, const Asset *asset)
{
    AUTO_FREE char *name = xasprintf("%s\t%s", asset->node, asset->component);
    if (g_tree_remove(core->assets->records, asset))
        changes_drop_record(&core->changes, RECORD_ASSET, (struct bytes){name, strlen(name)});
}

const Asset *assets_declared(const struct core *core, const AssetRecord *record)
{
    if (*record->asset->component)
        return NULL;
    const struct site_node *host = site_find_host(core->site, record->asset->node);
    return host ? host->asset : record->declared;
}

Asset assets_whole(const struct core *core, const AssetRecord *record)
{
    Asset whole = *record->asset;
    const Asset *declared = assets_declared(core, record);
    ASSET_FOR_EACH_FIELD (field)
        if (*asset_get(declared, field))
            asset_set(&whole, field, asset_get(declared, field));
    return whole;
}

enum err_code assets_check_node(const struct core *core, const char *node, struct err *err)
{
    if (site_find_host(core->site, node) || assets_find(core, node, ""))
        return ERR_NONE;
    return err_set(err, ERR_NO_SUCH_NODE, "the site file has no node '%.80s'", node);
}

enum err_code assets_choose_nodes(const struct core *core, const char *list, GHashTable **names,
                                  struct err *err)
{
    AUTO_STRLIST struct strlist expanded = {0};
    TRY(hostlist_expand(list, &expanded, err));
    for (size_t i = 0; i < expanded.count; i++)
        TRY(assets_check_node(core, expanded.items[i], err));
    *names = expanded.count ? g_hash_table_new_full(g_str_hash, g_str_equal, free, NULL) : NULL;
    for (size_t i = 0; i < expanded.count; i++)
        g_hash_table_add(*names, xstrdup(expanded.items[i]));
    return ERR_NONE;
}

int64_t assets_instant_ms(const struct core *core, const char *date)
{
    return *date ? zone_instant_ms(core->assets->zone, date_wall_s(date)) : 0;
}

/* So that the history of a node is whole once the site file has let it go. */
static void remember_declared(struct core *core, const struct site_node *hosts, size_t count)
{
    for (const struct site_node *host = hosts; count > 0; host++, count--) {
        const AssetRecord *record = assets_find(core, host->name, "");
        if (wire_compare(record ? record->declared : NULL, host->asset) == 0)
            continue;
        AUTO_ARENA struct arena arena = {0};
        AssetRecord *draft = assets_draft(core, host->name, "", &arena);
        draft->declared = (Asset *)host->asset;
        assets_put(core, draft);
    }
}

void assets_work(struct core *core)
{
    struct assets *assets = core->assets;
    bool stepped_back = core->now_ms < assets->worked_ms;
    bool due = assets->next_ms && assets->next_ms <= core->now_ms;
    assets->worked_ms = core->now_ms;
    if (!assets->changed && !stepped_back && !due)
        return;
    if (assets->changed) {
        remember_declared(core, core->site->nodes, core->site->node_count);
        remember_declared(core, core->site->logins, core->site->login_count);
        retirement_publish(core);
    }
    assets->changed = false;
    int64_t retirement_ms = retirement_follow(core);
    int64_t notice_ms = warranty_send_notices(core);
    assets->next_ms = sooner_ms(retirement_ms, notice_ms);
}

bool assets_node_has_model(const struct core *core, size_t position, const char *model)
{
    const struct site_node *node = &core->site->nodes[position];
    if (!*model)
        return false;
    if (g_ascii_strcasecmp(asset_get(node->asset, ASSET_MODEL), model) == 0)
        return true;
    Asset first = key_for(node->name, "");
    GTreeNode *each = g_tree_lower_bound(core->assets->records, &first);
    for (; each; each = g_tree_node_next(each)) {
        Asset asset = assets_whole(core, g_tree_node_value(each));
        if (strcmp(asset.node, node->name) != 0)
            break;
        if (g_ascii_strcasecmp(asset.model, model) == 0)
            return true;
    }
    return false;
}
