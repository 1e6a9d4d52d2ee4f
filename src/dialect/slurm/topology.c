#include "dialect/slurm/topology.h"

#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/compare.h"
#include "base/hostlist.h"
#include "base/strlist.h"

static void add_switch(struct buf *out, const ClusterInfo *cluster, const SwitchInfo *shown)
{
    AUTO_FREE char **names = xcalloc(shown->n_nodes + cluster->n_switches, sizeof *names);
    for (size_t i = 0; i < shown->n_nodes; i++)
        names[i] = cluster->nodes[shown->nodes[i]]->status->name;
    buf_printf(out, "SwitchName=%s Level=%u LinkSpeed=1 Nodes=", shown->name, shown->level);
    hostlist_format(out, names, shown->n_nodes);
    size_t children = 0;
    for (size_t i = 0; shown->level > 0 && i < cluster->n_switches; i++)
        if (strcmp(cluster->switches[i]->parent, shown->name) == 0)
            names[children++] = cluster->switches[i]->name;
    if (children) {
        buf_add_text(out, " Switches=");
        hostlist_format(out, names, children);
    }
    buf_add_char(out, '\n');
}

/* The names are sorted, and none is repeated. */
static bool is_over_all(const ClusterInfo *cluster, const SwitchInfo *over,
                        const struct strlist *names)
{
    size_t found = 0;
    for (size_t i = 0; found < names->count && i < over->n_nodes; i++)
        found += bsearch(&cluster->nodes[over->nodes[i]]->status->name, names->items, names->count,
                         sizeof(char *), compare_strings) != NULL;
    return found == names->count;
}

enum err_code slurm_add_topology(struct buf *out, const ClusterInfo *cluster, const char *name,
                                 struct err *err)
{
    AUTO_STRLIST struct strlist nodes = {0};
    for (size_t i = 0; name && i < cluster->n_switches; i++) {
        if (strcmp(cluster->switches[i]->name, name) == 0) {
            add_switch(out, cluster, cluster->switches[i]);
            return ERR_NONE;
        }
    }
    if (name)
        TRY(hostlist_expand(name, &nodes, err));
    strlist_sort_unique(&nodes);
    size_t before = out->len;
    for (size_t i = 0; i < cluster->n_switches; i++)
        if (is_over_all(cluster, cluster->switches[i], &nodes))
            add_switch(out, cluster, cluster->switches[i]);
    if (name && out->len == before)
        return err_set(err, ERR_INVALID, "'%.100s' is neither a switch nor nodes under one", name);
    return ERR_NONE;
}
