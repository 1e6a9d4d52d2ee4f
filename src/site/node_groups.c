#include "site/node_groups.h"

#include "base/hostlist.h"
#include "model/wire.h"

struct node_groups node_groups_new(struct arena *arena)
{
    return (struct node_groups){.arena = arena, .by_likeness = g_tree_new(wire_compare)};
}

void node_groups_free(struct node_groups *groups)
{
    g_tree_destroy(groups->by_likeness);
}

void node_groups_add(struct node_groups *groups, const void *likeness, const char *name)
{
    struct node_group *group = g_tree_lookup(groups->by_likeness, likeness);
    if (!group) {
        group = arena_alloc(groups->arena, sizeof *group);
        group->likeness = wire_copy(groups->arena, likeness);
        g_tree_insert(groups->by_likeness, group->likeness, group);
        ARENA_PUSH(groups->arena, groups->items, groups->count, group);
    }
    ARENA_PUSH(groups->arena, group->names, group->count, (char *)name);
}

char *node_group_hosts(const struct node_group *group, struct arena *arena)
{
    return hostlist_text(arena, group->names, group->count);
}
