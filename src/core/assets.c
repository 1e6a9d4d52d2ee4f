#include "core/assets.h"

#include <string.h>

#include "model/wire.h"

static int compare(const void *left, const void *right, UNUSED void *context)
{
    const Asset *a = left;
    const Asset *b = right;
    int order = strcmp(a->node, b->node);
    return order ? order : strcmp(a->component, b->component);
}

void assets_init(struct core *core)
{
    core->assets = xcalloc(1, sizeof *core->assets);
    core->assets->records = g_tree_new_full(compare, NULL, NULL, free);
}

void assets_free(struct core *core)
{
    g_tree_destroy(core->assets->records);
    free(core->assets);
}

enum err_code assets_load(struct core *core, struct bytes body, struct err *err)
{
    AUTO_ARENA struct arena arena = {0};
    AssetRecord *stored = wire_unpack(&arena, &asset_record__descriptor, body.data, body.length);
    if (!stored || !stored->asset)
        return err_set(err, ERR_DAMAGED, "a record of the inventory is malformed");
    AssetRecord *kept = wire_clone(stored);
    g_tree_replace(core->assets->records, kept->asset, kept);
    return ERR_NONE;
}

size_t assets_record_count(const struct core *core)
{
    return (size_t)g_tree_nnodes(core->assets->records);
}

bool assets_node_has_model(const struct core *core, size_t position, const char *model)
{
    Asset first = ASSET__INIT;
    first.node = (char *)core->site->nodes[position].name;
    GTreeNode *each = g_tree_lower_bound(core->assets->records, &first);
    for (; each; each = g_tree_node_next(each)) {
        const Asset *asset = g_tree_node_key(each);
        if (strcmp(asset->node, first.node) != 0)
            break;
        if (*model && g_ascii_strcasecmp(asset->model, model) == 0)
            return true;
    }
    return false;
}
