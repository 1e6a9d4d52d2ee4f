/* assets.h - the inventory: nodes and their components. docs/inventory.md has the rules.
 *
 * Records are kept by name, so they outlast a node's leaving the site file.
 */
#ifndef CORE_FLEET_ASSETS_H
#define CORE_FLEET_ASSETS_H

#include "core/state.h"
#include "model/asset.h"

struct assets {
    GTree *records; /* clones of AssetRecord, keyed by their Asset: by node, then by component */
    GTree *faults;  /* clones of Fault, by id */
    GTimeZone *zone;
    int64_t *retires_ms; /* by position, with 0 for never; NULL if no node retires */
    bool changed;        /* since assets_work */
    int64_t worked_ms;
    int64_t next_ms; /* when that has more to do; 0 for never */
};

void assets_init(struct core *core);
void assets_free(struct core *core);
MUST_USE enum err_code assets_load(struct core *core, struct bytes body, struct err *err);
size_t assets_record_count(const struct core *core);

/* An empty tree in the order of `records`, for keys that are Assets. */
GTree *assets_tree_new(GDestroyNotify free_value);

/* Good until the inventory next changes. NULL if there is none; `component` is empty for a node. */
const AssetRecord *assets_find(const struct core *core, const char *node, const char *component);

/* The same, or else a new one, in the arena, that may be changed and then put. */
AssetRecord *assets_draft(const struct core *core, const char *node, const char *component,
                          struct arena *arena);
void assets_put(struct core *core, const AssetRecord *record);
void assets_drop(struct core *core, const Asset *asset);

/* What the site file declares of it, or did when it last had the node; may be NULL. */
const Asset *assets_declared(const struct core *core, const AssetRecord *record);

/* The record with that laid over it. It points into both. */
Asset assets_whole(const struct core *core, const AssetRecord *record);

/* How it stands now. It lives in the arena, and points into the core until the next event. */
AssetInfo *assets_describe(const struct core *core, const char *node, const char *component,
                           struct arena *arena);
MUST_USE enum err_code assets_list(const struct core *core, const ListInventory *query,
                                   struct arena *arena, Inventory *inventory, struct err *err);

/* Fails unless it is in the site file, or has a record. */
MUST_USE enum err_code assets_check_node(const struct core *core, const char *node,
                                         struct err *err);

/* The names of a host list as a set, checked likewise; NULL for an empty list, which means all. */
MUST_USE enum err_code assets_choose_nodes(const struct core *core, const char *list,
                                           GHashTable **names, struct err *err);

/* The instant of a date in the site's zone; 0 for an empty one. */
int64_t assets_instant_ms(const struct core *core, const char *date);

/* Follows changes and the calendar: retirements and notices. Call it before reservations_work. */
void assets_work(struct core *core);

/* Whether a compute node, or a component of it, is of this model in the inventory. Case does not
 * matter. */
bool assets_node_has_model(const struct core *core, size_t position, const char *model);

#endif
