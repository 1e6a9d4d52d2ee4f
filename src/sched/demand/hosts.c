#include "sched/demand/hosts.h"

#include <ctype.h>
#include <fnmatch.h>
#include <glib.h>
#include <inttypes.h>
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"
#include "sched/demand/constraint.h"
#include "sched/demand/load.h"

bool name_is_pattern(const char *name)
{
    return strpbrk(name, "*?[") != NULL;
}

/* A full name, such as n1.example.org, stands for n1 if no node has it. */
static void add_matches(const struct site *site, const char *name, struct bitmap *nodes)
{
    if (name_is_pattern(name)) {
        for (size_t n = 0; n < site->node_count; n++)
            if (fnmatch(name, site->nodes[n].name, FNM_CASEFOLD) == 0)
                bitmap_set(nodes, n, true);
        return;
    }
    AUTO_FREE char *brief = xstrndup(name, strcspn(name, "."));
    size_t node = site_find_node(site, name);
    node = node == SITE_NOT_FOUND ? site_find_node(site, brief) : node;
    if (node != SITE_NOT_FOUND)
        bitmap_set(nodes, node, true);
}

/* If all the names are of hosts to avoid, every other node is chosen. */
static struct bitmap *choose(const struct site *site, char *const *names, size_t count)
{
    struct bitmap *chosen = bitmap_new(site->node_count);
    AUTO_FREE struct bitmap *avoided = bitmap_new(site->node_count);
    size_t avoiding = 0;
    for (size_t i = 0; i < count; i++) {
        bool avoids = *names[i] == '!';
        add_matches(site, names[i] + avoids, avoids ? avoided : chosen);
        avoiding += avoids;
    }
    for (size_t n = 0; avoiding && n < site->node_count; n++)
        if (avoiding == count || bitmap_has(avoided, n))
            bitmap_set(chosen, n, !bitmap_has(avoided, n));
    return chosen;
}

static void keep(struct constraint *constraint, const struct bitmap *nodes)
{
    if (constraint && constraint->nodes)
        bitmap_keep(constraint->nodes, nodes);
    else if (constraint)
        constraint->nodes = bitmap_copy(nodes);
}

enum err_code hosts_narrow(struct demand *demand, const struct site *site, const Chunk *chunk,
                           struct err *err)
{
    if (chunk->n_preferred_hosts) {
        AUTO_FREE struct bitmap *preferred =
            choose(site, chunk->preferred_hosts, chunk->n_preferred_hosts);
        keep(demand->preference, preferred);
    }
    if (chunk->n_hosts == 0)
        return ERR_NONE;
    AUTO_FREE struct bitmap *named = choose(site, chunk->hosts, chunk->n_hosts);
    if (bitmap_is_empty(named))
        return err_set(err, ERR_NO_SUCH_NODE, "there is no node '%.100s'", chunk->hosts[0]);
    keep(demand->preference, named);
    keep(demand->constraint, named);
    if (bitmap_is_empty(demand->constraint->nodes))
        return err_set(err, ERR_CANNOT_FIT, "%.100s does not satisfy the constraint '%.200s'",
                       chunk->hosts[0], chunk->constraint);
    return ERR_NONE;
}

enum err_code hosts_match_sockets(struct demand *demand, const struct site *site,
                                  const Chunk *chunk, struct err *err)
{
    if (!chunk->sockets_per_node && !chunk->cores_per_socket && !chunk->tasks_per_socket &&
        !chunk->tasks_per_core)
        return ERR_NONE;
    int64_t tasks = demand->tasks ? (demand->tasks + demand->max_nodes - 1) / demand->max_nodes
                                  : demand->tasks_per_node;
    AUTO_FREE struct bitmap *laid_out = bitmap_new(site->node_count);
    AUTO_FREE struct bitmap *holding = bitmap_new(site->node_count);
    for (size_t n = 0; n < site->node_count; n++) {
        const struct site_node *node = &site->nodes[n];
        bool matches = node->sockets >= chunk->sockets_per_node &&
                       node->cores_per_socket >= chunk->cores_per_socket;
        bitmap_set(laid_out, n, matches);
        bitmap_set(holding, n, matches && load_most_tasks(demand, node) >= tasks);
    }
    if (bitmap_is_empty(laid_out))
        return err_set(err, ERR_CANNOT_FIT, "no node has %u or more sockets of %u or more cores",
                       GREATER(chunk->sockets_per_node, 1), GREATER(chunk->cores_per_socket, 1));
    if (bitmap_is_empty(holding))
        return err_set(err, ERR_CANNOT_FIT,
                       "it needs %" PRId64 " tasks on one node, and none has the sockets or cores "
                       "for that, at its tasks for each",
                       tasks);
    keep(demand->preference, laid_out);
    keep(demand->constraint, laid_out);
    return ERR_NONE;
}

/* NULL if the node has no value. */
static const char *value_of(const struct site *site, const struct site_node *node, const char *name)
{
    if (strcmp(name, "switch") == 0 && node->island != SITE_NOT_FOUND)
        return site->switches[node->island].name;
    for (size_t i = 0; i < node->feature_count; i++) {
        const char *feature = node->features[i];
        if (text_starts_with(feature, name) && !isalpha((unsigned char)feature[strlen(name)]))
            return feature;
    }
    return NULL;
}

static enum err_code add_groups(struct constraint *constraint, const struct site *site,
                                const char *name, struct err *err)
{
    if (constraint->set_count)
        return err_set(err, ERR_UNSUPPORTED,
                       "a job cannot have both a group and alternatives in brackets");
    g_autoptr(GHashTable) sets = g_hash_table_new(g_str_hash, g_str_equal);
    AUTO_FREE struct bitmap *grouped = bitmap_new(site->node_count);
    for (size_t n = 0; n < site->node_count; n++) {
        const char *value = value_of(site, &site->nodes[n], name);
        if (!value)
            continue;
        struct bitmap *set = g_hash_table_lookup(sets, value);
        if (!set) {
            set = bitmap_new(site->node_count);
            g_hash_table_insert(sets, (char *)value, set);
            constraint->sets =
                xrealloc(constraint->sets, constraint->set_count + 1, sizeof(struct bitmap *));
            constraint->sets[constraint->set_count++] = set;
        }
        bitmap_set(set, n, true);
        bitmap_set(grouped, n, true);
    }
    if (constraint->set_count == 0)
        return err_set(err, ERR_CANNOT_FIT,
                       "its nodes cannot be grouped by '%.60s': that is neither switch nor host, "
                       "and no node has a feature such as %.60s1 or %.60s_a",
                       name, name, name);
    constraint->is_group = true;
    keep(constraint, grouped);
    return ERR_NONE;
}

enum err_code hosts_group(struct demand *demand, const struct site *site, const char *group_by,
                          struct err *err)
{
    if (!*group_by || (strcmp(group_by, "switch") == 0 && site->switch_count == 0))
        return ERR_NONE;
    if (demand->preference)
        TRY(add_groups(demand->preference, site, group_by, err));
    return add_groups(demand->constraint, site, group_by, err);
}
