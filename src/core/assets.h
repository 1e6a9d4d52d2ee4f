/* assets.h - the inventory: nodes and their components. docs/inventory.md has the rules.
 *
 * Records are kept by name, so they outlast a node's leaving the site file.
 */
#ifndef CORE_ASSETS_H
#define CORE_ASSETS_H

#include "core/state.h"

struct assets {
    GTree *records; /* clones of AssetRecord, keyed by their Asset: by node, then by component */
};

void assets_init(struct core *core);
void assets_free(struct core *core);
MUST_USE enum err_code assets_load(struct core *core, struct bytes body, struct err *err);
size_t assets_record_count(const struct core *core);

/* Whether a compute node, or a component of it, is of this model in the inventory. Case does not
 * matter. */
bool assets_node_has_model(const struct core *core, size_t position, const char *model);

#endif
