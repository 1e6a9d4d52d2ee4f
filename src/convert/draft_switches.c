/* topology.conf. Slurm's switches may share nodes and children, and Drover's are a tree. */
#include <string.h>

#include "convert/stages.h"
#include "site/limits.h"
#include "site/site.h"

struct draft_switch {
    const struct conf_line *line;
    char *name;
    struct strlist nodes;
    struct draft_switch *parent;
    struct draft_switch *fabric; /* leads to the one that stands for all that Slurm connects */
    struct draft_switch *top;    /* of that one: the first root of the fabric, or their parent */
    bool is_added;
    bool is_used;
};

struct network {
    struct draft *draft;
    GPtrArray *switches;
    GHashTable *by_name; /* Slurm's */
    GHashTable *taken;
};

static void free_switch(void *item)
{
    strlist_free(&((struct draft_switch *)item)->nodes);
}

static struct draft_switch *add(struct network *network, const struct conf_line *line,
                                const char *name)
{
    struct draft_switch *added = arena_alloc(network->draft->arena, sizeof *added);
    *added = (struct draft_switch){line, draft_name(network->draft, line, name, "", network->taken),
                                   .fabric = added};
    g_ptr_array_add(network->switches, added);
    return added;
}

static struct draft_switch *fabric_of(struct draft_switch *at)
{
    while (at->fabric != at)
        at = at->fabric = at->fabric->fabric;
    return at;
}

static void join(struct draft_switch *a, struct draft_switch *b)
{
    fabric_of(b)->fabric = fabric_of(a);
}

static enum err_code declare(struct network *network, const struct conf_line *line, struct err *err)
{
    struct draft *draft = network->draft;
    const char *key = conf_is(line, "BlockName") ? "BlockName" : "SwitchName";
    if (!conf_is(line, key) || g_hash_table_contains(network->by_name, line->pairs[0]->value))
        return ERR_NONE;
    if (network->switches->len >= SITE_MOST_SWITCHES)
        return conf_fail(line, err, ERR_TOO_BIG, "this passes the limit of %d switches",
                         SITE_MOST_SWITCHES);
    conf_take(line, key);
    struct draft_switch *added = add(network, line, line->pairs[0]->value);
    g_hash_table_insert(network->by_name, (char *)line->pairs[0]->value, added);
    if (conf_is(line, "BlockName"))
        join(network->switches->pdata[0], added);
    struct draft_switch *island = added;
    if (conf_take(line, "Nodes") && conf_take(line, "Switches")) {
        island = add(network, line, arena_printf(draft->arena, "%s-nodes", added->name));
        island->parent = added;
        island->is_added = true;
        join(added, island);
    }
    return draft_expand(draft, line, "Nodes", &island->nodes, err);
}

/* Of several, a node is left on the smallest, which says most about where it is. */
static void attach_nodes(struct draft *draft, struct draft_switch *island)
{
    AUTO_STRLIST struct strlist unknown = {0};
    const struct draft_switch *rival = NULL;
    for (size_t i = 0; i < island->nodes.count; i++) {
        struct draft_node *node = g_hash_table_lookup(draft->nodes_by_name, island->nodes.items[i]);
        if (!node) {
            strlist_add(&unknown, island->nodes.items[i]);
            continue;
        }
        if (node->island && node->island != island) {
            rival = node->island;
            join(node->island, island);
        }
        if (!node->island || island->nodes.count < node->island->nodes.count)
            node->island = island;
    }
    draft_note_unknown(draft, island->line, &unknown);
    if (rival)
        conf_note(draft->conf, island->line, "%s shares nodes with %s: each stays on the smaller",
                  island->name, rival->name);
}

static enum err_code check_above(const struct draft_switch *parent,
                                 const struct draft_switch *child, struct err *err)
{
    size_t levels = 0;
    for (const struct draft_switch *at = parent; at; at = at->parent) {
        if (at == child || ++levels == SITE_MOST_SWITCH_LEVELS)
            return conf_fail(parent->line, err, ERR_INVALID,
                             "the switches above %s go round in a circle, "
                             "or past the limit of %d levels",
                             child->name, SITE_MOST_SWITCH_LEVELS);
    }
    return ERR_NONE;
}

static enum err_code adopt(struct network *network, struct draft_switch *parent, struct err *err)
{
    AUTO_STRLIST struct strlist names = {0};
    if (!parent->is_added)
        TRY(draft_expand(network->draft, parent->line, "Switches", &names, err));
    size_t spare = 0;
    for (size_t i = 0; i < names.count; i++) {
        struct draft_switch *child = g_hash_table_lookup(network->by_name, names.items[i]);
        if (!child) {
            conf_note(network->draft->conf, parent->line, "left out, as it is not declared: %s",
                      names.items[i]);
            continue;
        }
        join(parent, child);
        TRY(check_above(parent, child, err));
        if (!child->parent)
            child->parent = parent;
        spare += child->parent != parent;
    }
    if (spare)
        conf_note(network->draft->conf, parent->line,
                  "left out: the links of %s to %zu switches that have a parent already",
                  parent->name, spare);
    return ERR_NONE;
}

/* What the links that were left out connected stays connected, under a switch that is made up. */
static void add_common_root(struct network *network, struct draft_switch *root)
{
    struct draft_switch *fabric = fabric_of(root);
    struct draft_switch *first = fabric->top;
    if (!first) {
        fabric->top = root;
        return;
    }
    if (!first->parent) {
        first->parent = add(network, root->line,
                            arena_printf(network->draft->arena, "above-%.50s", first->name));
        first->parent->is_used = true;
    }
    root->parent = first->parent;
}

static void write_tree(struct network *network)
{
    struct draft *draft = network->draft;
    size_t loose = 0;
    for (guint i = 0; i < draft->nodes->len; i++) {
        const struct draft_node *node = draft->nodes->pdata[i];
        for (struct draft_switch *at = node->island; at && !at->is_used; at = at->parent)
            at->is_used = true;
        yaml_set_text(node->entry, "switch", node->island ? node->island->name : NULL);
        loose += !node->island;
    }
    for (guint i = 0, declared = network->switches->len; i < declared; i++) {
        struct draft_switch *each = network->switches->pdata[i];
        if (each->is_used && !each->parent)
            add_common_root(network, each);
    }
    for (guint i = 0; i < network->switches->len; i++) {
        const struct draft_switch *each = network->switches->pdata[i];
        if (each->is_used)
            json_array_append_new(yaml_list(draft->site, "switches"),
                                  json_pack("{ssss*}", "name", each->name, "parent",
                                            each->parent ? each->parent->name : NULL));
        else
            conf_note(draft->conf, each->line, "left out, as no node is under it: %s", each->name);
    }
    if (loose && loose < draft->nodes->len)
        conf_note(draft->conf, draft->files->topology.items[0],
                  "nodes that are on no switch, and so run only one-node jobs: %zu", loose);
}

enum err_code draft_read_switches(struct draft *draft, struct err *err)
{
    const struct conf_lines *lines = &draft->files->topology;
    const struct conf_line *plugin = draft_setting(draft, "TopologyPlugin");
    if (conf_take_if(plugin, "TopologyPlugin", "topology/none,topology/default,topology/flat") ||
        !lines->count)
        return ERR_NONE;
    if (!plugin->count)
        conf_note(draft->conf, lines->items[0],
                  "Slurm ignores this file, as there is no "
                  "TopologyPlugin; remove 'switches' if it is out of date");
    conf_take(plugin, "TopologyPlugin");

    g_autoptr(GPtrArray) switches = g_ptr_array_new_with_free_func(free_switch);
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) taken = g_hash_table_new(g_str_hash, g_str_equal);
    struct network network = {draft, switches, by_name, taken};
    for (size_t i = 0; i < lines->count; i++)
        TRY(declare(&network, lines->items[i], err));
    for (guint i = 0; i < switches->len; i++) {
        attach_nodes(draft, switches->pdata[i]);
        TRY(adopt(&network, switches->pdata[i], err));
    }
    write_tree(&network);
    return ERR_NONE;
}
